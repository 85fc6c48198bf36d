cmake_minimum_required(VERSION 3.22)
project(memreuse VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Checker and diagnostics service for static memory plans")

option(MEMREUSE_BUILD_PROGRAM "Build the command, the service and the page" ${PROJECT_IS_TOP_LEVEL})
option(MEMREUSE_BUILD_PYTHON "Build the Python package, which holds the program too" OFF)
option(MEMREUSE_BUILD_BENCHMARKS "Build the benchmarks in tests/bench" OFF)
option(MEMREUSE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(MEMREUSE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

if(SKBUILD)
  # pip often runs with a conda environment on the PATH, whose fmt and Abseil do not suit the
  # system's other libraries. CMAKE_PREFIX_PATH can still name it.
  set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)

add_subdirectory(checker)
add_subdirectory(checker/public)
if(MEMREUSE_BUILD_PROGRAM)
  memreuse_add_subdirectories(web server cli)
endif()
if(MEMREUSE_BUILD_PROGRAM AND MEMREUSE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(MEMREUSE_BUILD_PROGRAM AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
