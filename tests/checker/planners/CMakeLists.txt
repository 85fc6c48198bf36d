memreuse_test(planners memreuse_operations memreuse_simulator memreuse_flat_samples nlohmann_json::nlohmann_json
              SOURCES *.cc MAY_SKIP corpus=*Corpus.*)
