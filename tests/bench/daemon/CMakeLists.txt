find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(breakeven-bench-daemon ${sources})
target_link_libraries(breakeven-bench-daemon PRIVATE rig daemon fmt::fmt)
add_dependencies(breakeven-bench-daemon breakeven)
add_benchmark(breakeven-bench-daemon)
