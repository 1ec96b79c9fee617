add_folder_library(test_support LINKS Threads::Threads)
