find_package(ZLIB REQUIRED)
add_folder_tests(connectors_tests LINKS rig http ZLIB::ZLIB)
