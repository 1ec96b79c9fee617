add_folder_library(controllers LINKS core)
