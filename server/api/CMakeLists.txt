find_package(nlohmann_json 3.11 REQUIRED)
find_package(spdlog REQUIRED)

memreuse_embed_texts(openapi ${PROJECT_SOURCE_DIR}/schema/openapi.json)
memreuse_layer(api memreuse_http memreuse_store memreuse_operations memreuse_web)
target_link_libraries(memreuse_api PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
