# Builds the page in a copy of this folder, so that the source tree stays clean, and embeds it.
set(MEMREUSE_PAGE_DIST "" CACHE PATH
    "Embed the page that another build left in its web/page/dist, and do not run npm")

set(work ${CMAKE_CURRENT_BINARY_DIR}/page)
set(dist ${work}/dist)
if(MEMREUSE_PAGE_DIST)
  set(dist ${MEMREUSE_PAGE_DIST})
endif()
set(bundle index.html offline.html app.js app.css icon.svg)
list(TRANSFORM bundle PREPEND ${dist}/)

if(NOT MEMREUSE_PAGE_DIST)
  find_program(MEMREUSE_NPM npm HINTS ENV PATH REQUIRED)

  set(installed ${work}/node_modules/.package-lock.json)
  set(manifests .npmrc package.json package-lock.json)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* public/*)
  list(FILTER sources EXCLUDE REGEX "\\.test\\.ts$")
  file(MAKE_DIRECTORY ${work})

  add_custom_command(OUTPUT ${installed}
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} ${work}
    COMMAND ${CMAKE_COMMAND} -E chdir ${work}
            ${MEMREUSE_NPM} ci --omit=dev --ignore-scripts --prefer-offline --loglevel=error
    DEPENDS ${manifests}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Installing the page's packages" VERBATIM)

  add_custom_command(OUTPUT ${bundle}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${work}/src ${work}/public
    COMMAND ${CMAKE_COMMAND} -E copy_directory src ${work}/src
    COMMAND ${CMAKE_COMMAND} -E copy_directory public ${work}/public
    COMMAND ${CMAKE_COMMAND} -E copy tsconfig.json vite.config.js ${work}
    COMMAND ${CMAKE_COMMAND} -E chdir ${work} ${MEMREUSE_NPM} run --silent build
    DEPENDS ${installed} ${sources} tsconfig.json vite.config.js
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building the page" VERBATIM)
endif()

add_library(memreuse_web STATIC assets.cc)
target_link_libraries(memreuse_web PUBLIC $<BUILD_INTERFACE:memreuse_options>)
target_compile_definitions(memreuse_web PRIVATE MEMREUSE_WEB_DIST="${dist}")
set_source_files_properties(assets.cc PROPERTIES OBJECT_DEPENDS "${bundle}")
# A unity source would not depend on the embedded files.
set_target_properties(memreuse_web PROPERTIES UNITY_BUILD OFF)
