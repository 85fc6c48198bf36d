# Runs in a copy of this folder, so that the source tree stays clean.
find_program(MEMREUSE_NODE node REQUIRED)
find_program(MEMREUSE_NPM npm REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js)
foreach(file IN ITEMS .npmrc package.json package-lock.json ${scripts})
  configure_file(${file} ${file} COPYONLY)
endforeach()

add_custom_command(OUTPUT node_modules/.package-lock.json
  COMMAND ${MEMREUSE_NPM} ci --ignore-scripts --prefer-offline --loglevel=error
  DEPENDS package-lock.json COMMENT "Installing the YAML parser" VERBATIM)
add_custom_target(integrations_test ALL DEPENDS node_modules/.package-lock.json)

add_test(NAME integrations COMMAND ${MEMREUSE_NODE} --test action.test.js gitlab.test.js)
set_tests_properties(integrations PROPERTIES LABELS tools TIMEOUT 900 ENVIRONMENT
  "MEMREUSE_PROGRAM=$<TARGET_FILE:memreuse>;MEMREUSE_SOURCE_DIR=${PROJECT_SOURCE_DIR}")
