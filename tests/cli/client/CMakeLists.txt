find_package(OpenSSL REQUIRED)
find_package(zstd CONFIG REQUIRED)

memreuse_test(client memreuse_client OpenSSL::SSL zstd::libzstd_shared)
