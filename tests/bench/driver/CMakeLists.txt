add_executable(breakeven-bench-driver main.cpp runner_case.cpp warehouse_case.cpp)
target_link_libraries(breakeven-bench-driver PRIVATE controllers json)
