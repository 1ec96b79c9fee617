find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(benchmarks)
add_dependencies(benchmarks breakeven)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
