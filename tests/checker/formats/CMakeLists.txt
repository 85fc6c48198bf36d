find_package(ZLIB REQUIRED)

memreuse_test(formats memreuse_flat_samples memreuse_operations nlohmann_json::nlohmann_json ZLIB::ZLIB
              ${ZSTD_LIBRARY} SOURCES *.cc MAY_SKIP corpus=*Corpus.*)
