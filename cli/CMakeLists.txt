find_package(CLI11 REQUIRED)

add_folder_library(cli LINKS daemon analysis mock)
embed_file(cli bash_completion ../packaging/completion.bash)
embed_file(cli manual_opening ../packaging/manual_opening.roff)
embed_file(cli manual_closing ../packaging/manual_closing.roff)

add_executable(breakeven main.cpp)
target_link_libraries(breakeven PRIVATE cli CLI11::CLI11)
# Arguments are parsed once, so size matters more than speed.
target_compile_options(breakeven PRIVATE $<$<CONFIG:Release>:-Os>)
