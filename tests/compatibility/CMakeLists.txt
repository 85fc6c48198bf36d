find_program(MEMREUSE_NODE node REQUIRED)

add_test(NAME compatibility COMMAND ${MEMREUSE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/replay_test.js)
set_tests_properties(compatibility PROPERTIES TIMEOUT 900
  ENVIRONMENT MEMREUSE_PROGRAM=$<TARGET_FILE:memreuse>)
