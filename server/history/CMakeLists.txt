find_package(absl REQUIRED)

memreuse_layer(history memreuse_model fmt::fmt)
target_link_libraries(memreuse_history PRIVATE absl::time)
