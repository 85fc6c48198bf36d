# The functions that every folder's CMakeLists.txt is written in.

add_library(memreuse_options INTERFACE)
target_compile_features(memreuse_options INTERFACE cxx_std_20)
target_include_directories(memreuse_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_options(memreuse_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${MEMREUSE_WARNINGS_AS_ERRORS}>:-Werror>)
# g++ 12 reports these inside the standard library's own strings and optionals.
target_compile_options(memreuse_options INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
if(NOT PROJECT_IS_TOP_LEVEL)
  # Compilers often turn these off for their whole tree. No exception leaves the library.
  target_compile_options(memreuse_options INTERFACE -fexceptions -frtti)
endif()
if(MEMREUSE_SANITIZE)
  target_compile_options(memreuse_options INTERFACE
    -fsanitize=${MEMREUSE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(memreuse_options INTERFACE -fsanitize=${MEMREUSE_SANITIZE})
endif()
if(MEMREUSE_SANITIZE MATCHES "thread")
  # TSan cannot see Asio's fences, and g++ warns of each. The locks around them give it the order.
  set(MEMREUSE_ASIO_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
# The layers also go into shared libraries, ours and our users'.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Adds those of the named folders that have a CMakeLists.txt.
function(memreuse_add_subdirectories)
  foreach(folder IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
    foreach(list IN LISTS lists)
      get_filename_component(directory ${list} DIRECTORY)
      add_subdirectory(${directory})
    endforeach()
  endforeach()
endfunction()

# memreuse_layer(NAME [dependency...]): the static library memreuse_NAME, made of every source in
# and below the current folder.
function(memreuse_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(memreuse_${name} STATIC ${sources})
  target_link_libraries(memreuse_${name} PUBLIC $<BUILD_INTERFACE:memreuse_options> ${ARGN})
endfunction()

# memreuse_test(NAME [dependency...] [SOURCES pattern...] [MAY_SKIP label=filter...]): the GoogleTest
# program NAME_test, made of the sources in the current folder, or of those that match a pattern at
# any depth. CTest runs it as one test, since a process for each case is slow under sanitizers.
#
# A test in which any case is skipped shows as Skipped. So the cases that need something optional,
# such as the corpus, are named in MAY_SKIP, and each filter there runs as the test NAME_label.
function(memreuse_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;MAY_SKIP")
  if(arg_SOURCES)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_SOURCES})
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
  endif()
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE memreuse_test_main memreuse_test_support
                        ${arg_UNPARSED_ARGUMENTS})
  # Optimising the tests themselves would take longer than running them.
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O0>)

  set(tests ${name})
  set(excluded "")
  foreach(group IN LISTS arg_MAY_SKIP)
    string(REGEX MATCH "^([^=]+)=(.+)$" group ${group})
    add_test(NAME ${name}_${CMAKE_MATCH_1}
             COMMAND ${name}_test --gtest_brief=1 --gtest_filter=${CMAKE_MATCH_2})
    list(APPEND tests ${name}_${CMAKE_MATCH_1})
    string(APPEND excluded :${CMAKE_MATCH_2})
  endforeach()
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 --gtest_filter=-${excluded})
  set_tests_properties(${tests} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()
