# A few large programs, since most of a test's build goes on reading headers. These folders have
# programs of their own; the rest make up checker_test.
memreuse_add_subdirectories(formats planners public simulation)

set(folders support analysis rules diff reports operations)
list(TRANSFORM folders APPEND /*.cc OUTPUT_VARIABLE patterns)
memreuse_test(checker memreuse_operations nlohmann_json::nlohmann_json SOURCES ${patterns}
              MAY_SKIP corpus=*Corpus.* xmllint=JunitReport.HasACaseForEachRuleOfEachInput)
