find_package(CURL REQUIRED)
find_library(cctz_library cctz REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

add_folder_library(config LINKS core)
target_link_libraries(config PRIVATE CURL::libcurl PkgConfig::toml ${cctz_library})
