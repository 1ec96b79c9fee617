find_package(CURL REQUIRED)
find_package(OpenSSL 3 REQUIRED)

add_library(json STATIC json/write.cpp)
target_link_libraries(json PUBLIC controllers Boost::json)

# Asio and Beast are compiled once, here, and not in every file that includes them.
set_source_files_properties(http/asio.cpp http/beast.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(http_client STATIC http/asio.cpp http/client.cpp http/transfer.cpp http/url.cpp)
target_compile_definitions(http_client
  PUBLIC BOOST_ASIO_SEPARATE_COMPILATION
  PRIVATE BREAKEVEN_CLIENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(http_client
  PUBLIC controllers Boost::headers OpenSSL::SSL Threads::Threads
  PRIVATE CURL::libcurl)

file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS http/*.cpp)
list(FILTER server_sources INCLUDE REGEX "/connectors/http/server")
add_library(http STATIC http/beast.cpp ${server_sources})
target_compile_definitions(http PUBLIC BOOST_BEAST_SEPARATE_COMPILATION)
target_link_libraries(http PUBLIC http_client json Boost::url)

add_library(connectors INTERFACE)
target_link_libraries(connectors INTERFACE http_client json)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/mock/CMakeLists.txt)
  add_subdirectory(mock)
endif()
