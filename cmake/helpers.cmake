find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)

# add_folder_library(name [LINKS libraries...]): every .cpp in this folder and below it.
function(add_folder_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()

# add_folder_tests(name [LINKS libraries...]): one GoogleTest program, likewise.
function(add_folder_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gmock_main rapidcheck)
  # Tests spend far longer being compiled than being run.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600
    ENVIRONMENT "AWS_EC2_METADATA_DISABLED=true;RC_PARAMS=seed=1;BREAKEVEN_SOURCE_DIR=${PROJECT_SOURCE_DIR}")
endfunction()

# add_benchmark(target [ARGS arguments...]): `./dev bench` builds and runs this executable.
function(add_benchmark target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARGS")
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(benchmarks ${target})
  add_test(NAME ${target} COMMAND ${target} ${arg_ARGS} CONFIGURATIONS Bench
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  set_tests_properties(${target} PROPERTIES
    LABELS bench TIMEOUT 3600 ENVIRONMENT "BREAKEVEN_SOURCE_DIR=${PROJECT_SOURCE_DIR}")
endfunction()
