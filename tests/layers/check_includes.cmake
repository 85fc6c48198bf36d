# Fails if a file includes from a layer that its own does not link, directly or not, or if a link
# points the wrong way. All layers share one include path, so the compiler would not notice.
cmake_minimum_required(VERSION 3.22)

# Each folder may link only those before it. Planners come after reports, which must not run them.
set(order
  checker/support checker/model checker/analysis checker/formats checker/rules checker/diff
  checker/reports checker/planners checker/operations checker/public
  web server/http server/history server/store server/api cli/client cli python)

macro(layer target folder)
  list(APPEND targets ${target})
  set(folder_of_${target} ${folder})
  set(links_of_${target} ${ARGN})
endmacro()
include(${LAYERS})

# The innermost folder of `order` that holds `path`. Empty if there is none.
function(find_layer path result)
  while(path AND NOT path IN_LIST order)
    cmake_path(GET path PARENT_PATH path)
  endwhile()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

# Adds to `allowed` the folder of `target` and those of all that it links.
function(allow target)
  if(DEFINED folder_of_${target} AND NOT "${folder_of_${target}}" IN_LIST allowed)
    list(APPEND allowed ${folder_of_${target}})
    foreach(link IN LISTS links_of_${target})
      allow(${link})
    endforeach()
    set(allowed ${allowed} PARENT_SCOPE)
  endif()
endfunction()

foreach(target IN LISTS targets)
  set(folder ${folder_of_${target}})
  list(FIND order ${folder} rank)
  if(rank EQUAL -1)
    message(SEND_ERROR "${folder} has a target, but no place in the order of layers")
    continue()
  endif()
  set(allowed "")
  allow(${target})
  foreach(linked IN LISTS allowed)
    list(FIND order ${linked} linked_rank)
    if(linked_rank GREATER rank)
      message(SEND_ERROR "${folder} links ${linked}, which is above it")
    endif()
  endforeach()

  file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*.cc ${ROOT}/${folder}/*.h)
  list(FILTER files EXCLUDE REGEX "/node_modules/")
  foreach(file IN LISTS files)
    find_layer(${file} owner)
    if(NOT owner STREQUAL folder)
      continue()
    endif()
    file(STRINGS ${ROOT}/${file} lines REGEX "^#include [\"<](checker|server|cli|web|tests|\\.\\.)/")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^#include .([^\">]*).*" "\\1" header "${line}")
      find_layer(${header} used)
      if(NOT "${used}" IN_LIST allowed)
        message(SEND_ERROR "${file} includes ${header}, which ${target} does not link")
      endif()
    endforeach()
  endforeach()
endforeach()
