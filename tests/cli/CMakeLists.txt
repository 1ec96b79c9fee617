add_folder_tests(cli_tests LINKS cli rig)
add_dependencies(cli_tests breakeven)
target_compile_definitions(cli_tests PRIVATE BREAKEVEN_PROGRAM="$<TARGET_FILE:breakeven>")
