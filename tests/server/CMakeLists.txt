find_package(SQLite3 REQUIRED)

# The real program, over loopback.
memreuse_test(server memreuse_server_harness memreuse_api nlohmann_json::nlohmann_json
              SQLite::SQLite3 MAY_SKIP small_disk=SmallDisk.* memory_cap=Limits.HoldUnderAMemoryCap
              postgres_only=Postgres.* corpus=*Corpus.*)

set_tests_properties(server_postgres_only PROPERTIES LABELS tools)
if(MEMREUSE_INITDB)
  set_tests_properties(server_postgres_only PROPERTIES ENVIRONMENT MEMREUSE_TEST_ENGINE=postgresql)
endif()
# The suites that use the store, but for those on SQLite's files.
memreuse_postgres_test(server
  Served.*:Commits.*:RouteTable.*:Jobs.*:PageCache.*:Replicas.*:Fairness.Sl*:Fairness.Se*:Stores.*:Tokens.AreRevoked*)
