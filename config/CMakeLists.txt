find_package(fmt REQUIRED)
find_library(cctz_library cctz REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

add_folder_library(config LINKS controllers)
target_link_libraries(config PRIVATE Boost::url fmt::fmt PkgConfig::toml ${cctz_library})
