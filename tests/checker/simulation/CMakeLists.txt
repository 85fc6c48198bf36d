memreuse_test(simulation memreuse_simulator memreuse_rules nlohmann_json::nlohmann_json
              MAY_SKIP corpus=*Corpus.*)
