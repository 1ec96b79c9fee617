add_folder_tests(daemon_tests LINKS daemon)
if(EXISTS ${PROJECT_SOURCE_DIR}/tests/support/CMakeLists.txt)
  target_link_libraries(daemon_tests PRIVATE test_support)
endif()
