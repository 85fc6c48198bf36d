find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(ZLIB REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

memreuse_layer(support fmt::fmt)
target_include_directories(memreuse_support SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
target_link_libraries(memreuse_support PRIVATE ICU::i18n ICU::uc ZLIB::ZLIB ${ZSTD_LIBRARY})
target_compile_definitions(memreuse_support PRIVATE MEMREUSE_VERSION="${PROJECT_VERSION}")
