find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CURL 7.84 REQUIRED)
find_package(OpenSSL REQUIRED)

memreuse_layer(http memreuse_model fmt::fmt Boost::headers OpenSSL::SSL Threads::Threads)
target_link_libraries(memreuse_http PRIVATE CURL::libcurl)
target_compile_options(memreuse_http PRIVATE ${MEMREUSE_ASIO_OPTIONS})
