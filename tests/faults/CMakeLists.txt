add_folder_tests(fault_tests LINKS simulation)
