# embed_file(target name file): compiles `file` into `target`. The target's sources reach it with
#   #include "embedded/name.hpp"    // std::string_view breakeven::embedded::name();
function(embed_file target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(root ${PROJECT_BINARY_DIR}/generated/${target})
  file(CONFIGURE OUTPUT ${root}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
extern "C" const char embedded_@name@_begin[], embedded_@name@_end[];
namespace breakeven::embedded {
inline std::string_view @name@() { return {embedded_@name@_begin, embedded_@name@_end}; }
}
]])
  # The assembler reads the file. ccache never caches a source that uses .incbin.
  file(CONFIGURE OUTPUT ${root}/${name}.cpp @ONLY CONTENT [[
asm(".pushsection .rodata\n"
    ".globl embedded_@name@_begin, embedded_@name@_end\n"
    "embedded_@name@_begin:\n"
    ".incbin \"@file@\"\n"
    "embedded_@name@_end:\n"
    ".popsection\n");
]])
  set_source_files_properties(${root}/${name}.cpp PROPERTIES
    OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${root}/${name}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${root})
endfunction()
