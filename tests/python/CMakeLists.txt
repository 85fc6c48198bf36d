# The tests import the package as `cmake --install` lays it out, which is how a wheel holds it.
set(site ${PROJECT_BINARY_DIR}/site-packages)
add_test(NAME python_install COMMAND sh -c
  [["$0" -E rm -rf "$2" && "$0" --install "$1" --component python --prefix "$2"]]
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${site})
set_tests_properties(python_install PROPERTIES FIXTURES_SETUP python_package)

# Each folder is a suite. All but `package` need a framework, and are skipped without it.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
list(TRANSFORM folders REPLACE /.* "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_test(NAME python_${folder} COMMAND ${MEMREUSE_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
           ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(python_${folder} PROPERTIES FIXTURES_REQUIRED python_package LABELS tools
                       TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT PYTHONPATH=${site})
endforeach()
