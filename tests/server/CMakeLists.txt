find_package(SQLite3 REQUIRED)

# The real program, over loopback.
memreuse_test(server memreuse_server_harness memreuse_api nlohmann_json::nlohmann_json
              SQLite::SQLite3 MAY_SKIP small_disk=SmallDisk.* memory_cap=Limits.HoldUnderAMemoryCap)
