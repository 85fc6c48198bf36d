memreuse_test(planners memreuse_reports memreuse_simulator nlohmann_json::nlohmann_json
              SOURCES *.cc MAY_SKIP corpus=*Corpus.*)
