add_folder_tests(daemon_tests LINKS daemon rig)
add_dependencies(daemon_tests breakeven)
target_compile_definitions(daemon_tests PRIVATE BREAKEVEN_PROGRAM="$<TARGET_FILE:breakeven>")
