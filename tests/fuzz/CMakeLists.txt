option(BREAKEVEN_FUZZ "Build a libFuzzer program from each file in tests/fuzz; needs clang" OFF)

set(fuzzed_libraries analysis config connectors daemon)
file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)

if(NOT BREAKEVEN_FUZZ)
  # Compiled all the same, so that they are linted and cannot rot. Each entry point gets its own name.
  add_library(fuzzers OBJECT ${fuzzers})
  target_link_libraries(fuzzers PRIVATE ${fuzzed_libraries})
  target_compile_options(fuzzers PRIVATE -O0)
  set_target_properties(fuzzers PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)
  return()
endif()

foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE ${fuzzed_libraries})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
