# memreuse_embed_texts(NAME FILE...): writes "texts/NAME.inc", with each file as a string literal.
function(memreuse_embed_texts name)
  set(literals "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND literals "R\"embedded(${text})embedded\",\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/texts/${name}.inc CONTENT "@literals@" @ONLY)
endfunction()

# Imported targets are seen only in the folder that finds them, and below.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

memreuse_add_subdirectories(http history store api)
