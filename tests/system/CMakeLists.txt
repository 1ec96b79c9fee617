add_folder_tests(system_tests LINKS rig daemon)
add_dependencies(system_tests breakeven)
