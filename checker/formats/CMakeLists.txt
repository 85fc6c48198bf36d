find_package(simdjson REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

memreuse_layer(formats memreuse_analysis)
target_include_directories(memreuse_formats SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(memreuse_formats PRIVATE simdjson::simdjson nlohmann_json::nlohmann_json)
