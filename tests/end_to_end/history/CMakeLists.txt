memreuse_test(history_end_to_end memreuse_server_harness nlohmann_json::nlohmann_json
              MAY_SKIP curl=RecipeTest.PlainCurl)
add_dependencies(history_end_to_end_test memreuse)
