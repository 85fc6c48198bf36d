memreuse_layer(test_support memreuse_model GTest::gtest GTest::gmock)
target_compile_definitions(memreuse_test_support PRIVATE
  MEMREUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  MEMREUSE_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/memreuse")

# Debian keeps the server's programs off the PATH.
file(GLOB postgres_folders /usr/lib/postgresql/*/bin)
find_program(MEMREUSE_INITDB initdb HINTS ${postgres_folders})
target_compile_definitions(memreuse_test_support PRIVATE MEMREUSE_INITDB="${MEMREUSE_INITDB}")

# memreuse_postgres_test(NAME FILTER): the test NAME_postgres, which runs those cases of NAME_test
# on PostgreSQL.
function(memreuse_postgres_test name filter)
  if(MEMREUSE_INITDB)
    add_test(NAME ${name}_postgres COMMAND ${name}_test --gtest_brief=1 --gtest_filter=${filter})
  else()
    add_test(NAME ${name}_postgres COMMAND sh -c "echo 'PostgreSQL is not installed.'; exit 77")
  endif()
  set_tests_properties(${name}_postgres PROPERTIES
    ENVIRONMENT MEMREUSE_TEST_ENGINE=postgresql LABELS tools TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()
