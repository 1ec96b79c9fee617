add_folder_tests(mock_tests LINKS mock connectors config test_support)
