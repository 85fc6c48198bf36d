find_program(MEMREUSE_NODE node REQUIRED)

add_test(NAME tutorial COMMAND ${MEMREUSE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.js)
set_tests_properties(tutorial PROPERTIES TIMEOUT 900
  ENVIRONMENT MEMREUSE_PROGRAM=$<TARGET_FILE:memreuse>)
