find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(zstd CONFIG REQUIRED)

memreuse_layer(client memreuse_reports Boost::url nlohmann_json::nlohmann_json OpenSSL::SSL
               zstd::libzstd_shared Threads::Threads)
target_compile_options(memreuse_client PRIVATE ${MEMREUSE_ASIO_OPTIONS})
