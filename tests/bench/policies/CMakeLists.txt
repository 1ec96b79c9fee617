add_executable(policy_comparison main.cpp runners.cpp warehouses.cpp workloads.cpp)
target_link_libraries(policy_comparison PRIVATE simulation)
add_benchmark(policy_comparison)
