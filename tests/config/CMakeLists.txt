add_folder_tests(config_tests LINKS config test_support)
