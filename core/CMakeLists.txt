find_package(fmt REQUIRED GLOBAL)

add_folder_library(core LINKS fmt::fmt)
