# The page's unit tests, and tests that drive it in Chromium against the real service. Their tools
# are installed in a copy of web/, when the first of them runs.
find_program(MEMREUSE_NODE node)
find_program(MEMREUSE_NPM npm)
if(NOT MEMREUSE_NODE OR NOT MEMREUSE_NPM)
  return()
endif()

set(copy ${CMAKE_CURRENT_BINARY_DIR}/web)
add_test(NAME page_tools
  COMMAND ${CMAKE_COMMAND} -DFROM=${PROJECT_SOURCE_DIR}/web -DTO=${copy} -DNPM=${MEMREUSE_NPM}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/install_tools.cmake)
set_tests_properties(page_tools PROPERTIES FIXTURES_SETUP page_tools LABELS tools)

add_test(NAME page_unit COMMAND ${MEMREUSE_NPM} --prefix ${copy} test)
set_tests_properties(page_unit PROPERTIES FIXTURES_REQUIRED page_tools LABELS tools)

file(GLOB suites CONFIGURE_DEPENDS *_test.js)
foreach(suite IN LISTS suites)
  get_filename_component(name ${suite} NAME_WE)
  string(REGEX REPLACE "(.*)_test" "browser_\\1" name ${name})
  add_test(NAME ${name} COMMAND ${MEMREUSE_NODE} ${suite})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "MEMREUSE_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/memreuse;MEMREUSE_PAGE_TOOLS=${copy}"
    FIXTURES_REQUIRED page_tools LABELS tools SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()

if(TARGET memreuse_python)
  set_property(TEST browser_notebook APPEND PROPERTY FIXTURES_REQUIRED python_package)
  set_property(TEST browser_notebook APPEND PROPERTY ENVIRONMENT
               MEMREUSE_PYTHON=${MEMREUSE_PYTHON} PYTHONPATH=${PROJECT_BINARY_DIR}/site-packages)
endif()
