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

# embed_files(target name files...): likewise, as an array of each file's name and its bytes.
function(embed_files target name)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME file_name)
    string(MAKE_C_IDENTIFIER ${name}_${file_name} member)
    embed_file(${target} ${member} ${file})
    string(APPEND includes "#include \"embedded/${member}.hpp\"\n")
    string(APPEND entries "std::pair{std::string_view(\"${file_name}\"), ${member}()},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${target}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <array>
#include <utility>
@includes@
namespace breakeven::embedded {
inline auto @name@() { return std::array{@entries@}; }
}
]])
endfunction()
