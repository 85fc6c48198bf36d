# The component "python" is the package: the compiled module, the program and the Python sources.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(MEMREUSE_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)
find_package(pybind11 2.10 CONFIG REQUIRED)

Python_add_library(memreuse_python MODULE WITH_SOABI bindings.cc operations.cc)
target_link_libraries(memreuse_python PRIVATE memreuse_operations memreuse_web pybind11::headers)
set_target_properties(memreuse_python PROPERTIES OUTPUT_NAME _core)
add_custom_target(memreuse_package DEPENDS memreuse_python memreuse)

set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS memreuse_python LIBRARY DESTINATION memreuse ${in_package})
install(TARGETS memreuse RUNTIME DESTINATION memreuse/bin ${in_package})
install(DIRECTORY memreuse DESTINATION . ${in_package}
        FILES_MATCHING REGEX "\\.(py|pyi|typed)$" PATTERN __pycache__ EXCLUDE)
