find_library(csv_library csv REQUIRED)

add_folder_library(analysis LINKS simulation)
target_link_libraries(analysis PRIVATE Boost::headers Threads::Threads ${csv_library})
embed_file(analysis report_style report/style.css)
