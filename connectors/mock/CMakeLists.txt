find_package(ZLIB REQUIRED)

add_folder_library(mock LINKS simulation http)
target_link_libraries(mock PRIVATE ZLIB::ZLIB OpenSSL::Crypto)
