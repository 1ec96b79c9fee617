find_package(fmt REQUIRED)

add_executable(replay_speed main.cpp)
target_link_libraries(replay_speed PRIVATE analysis test_support fmt::fmt)
target_compile_definitions(replay_speed PRIVATE BREAKEVEN_PROGRAM="$<TARGET_FILE:breakeven>")
add_dependencies(replay_speed breakeven)
add_benchmark(replay_speed)
