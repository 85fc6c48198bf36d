find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(CURL 7.84 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

memreuse_layer(client memreuse_reports Boost::url CURL::libcurl nlohmann_json::nlohmann_json)
