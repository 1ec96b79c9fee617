add_folder_library(rig LINKS test_support mock connectors)
target_compile_definitions(rig PRIVATE BREAKEVEN_PROGRAM="$<TARGET_FILE:breakeven>")
