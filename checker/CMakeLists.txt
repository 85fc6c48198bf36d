find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

memreuse_add_subdirectories(support model formats analysis rules planners diff reports operations)
