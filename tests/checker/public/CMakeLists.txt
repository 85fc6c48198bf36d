memreuse_test(library memreuse::checker memreuse_flat_samples)
memreuse_test(library_released memreuse::checker SOURCES released/*.cc)

foreach(way IN ITEMS find_package fetch_content)
  add_test(NAME library_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use-from-another-project
           ${way} ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${way}
           ${PROJECT_BINARY_DIR}/checker/public)
  set_tests_properties(library_${way} PROPERTIES LABELS tools TIMEOUT 1800
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")
endforeach()
# It compiles the whole library, so it starts first.
set_tests_properties(library_fetch_content PROPERTIES COST 1000)
