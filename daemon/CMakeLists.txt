find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

add_folder_library(daemon LINKS controllers Boost::json Boost::url Threads::Threads)
target_link_libraries(daemon PRIVATE spdlog::spdlog PkgConfig::prometheus PkgConfig::systemd)
foreach(library simulation config connectors mock analysis)
  if(TARGET ${library})
    target_link_libraries(daemon PUBLIC ${library})
  endif()
endforeach()
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS BREAKEVEN_VERSION="${PROJECT_VERSION}")

add_executable(breakeven main.cpp)
target_link_libraries(breakeven PRIVATE daemon CLI11::CLI11)
# Arguments are parsed once, so size matters more than speed.
target_compile_options(breakeven PRIVATE $<$<CONFIG:Release>:-Os>)
