memreuse_test(planners memreuse_operations memreuse_simulator nlohmann_json::nlohmann_json
              SOURCES *.cc MAY_SKIP corpus=*Corpus.*)
