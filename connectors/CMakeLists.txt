find_package(CURL REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(pugixml REQUIRED)
find_library(cctz_library cctz REQUIRED)

add_library(json STATIC json/write.cpp)
target_link_libraries(json PUBLIC core Boost::json)

# Asio and Beast are compiled once, here, and not in every file that includes them.
set_source_files_properties(http/asio.cpp http/beast.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(http_client STATIC http/asio.cpp http/client.cpp http/transfer.cpp http/url.cpp)
target_compile_definitions(http_client
  PUBLIC BOOST_ASIO_SEPARATE_COMPILATION
  PRIVATE BREAKEVEN_CLIENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(http_client
  PUBLIC core Boost::headers OpenSSL::SSL Threads::Threads
  PRIVATE CURL::libcurl)

file(GLOB server_sources CONFIGURE_DEPENDS http/server*.cpp)
add_library(http STATIC http/beast.cpp ${server_sources})
target_compile_definitions(http PUBLIC BOOST_BEAST_SEPARATE_COMPILATION)
target_link_libraries(http PUBLIC http_client json Boost::url)

file(GLOB_RECURSE service_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER service_sources EXCLUDE REGEX "^(http/|mock/|json/write)")
add_library(connectors STATIC ${service_sources})
target_link_libraries(connectors
  PUBLIC http_client json
  PRIVATE pugixml::pugixml OpenSSL::Crypto ${cctz_library})
# Nearly every file needs Asio's coroutines and Boost.JSON, which take longer to parse than it does.
set_target_properties(connectors PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)

add_subdirectory(mock)

# When optimising, g++ 12 sees a mismatch in Asio's allocator for coroutine frames.
target_compile_options(connectors PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
