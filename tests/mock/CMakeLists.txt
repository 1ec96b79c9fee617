add_folder_tests(mock_tests LINKS mock connectors config test_support)
add_dependencies(mock_tests breakeven)
target_compile_definitions(mock_tests PRIVATE BREAKEVEN_PROGRAM="$<TARGET_FILE:breakeven>")
