add_folder_tests(analysis_tests LINKS analysis)
