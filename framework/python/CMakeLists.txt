find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 REQUIRED)

set(VOXLOOM_PYTHON_FOLDER lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages CACHE INTERNAL "")
set(package ${PROJECT_BINARY_DIR}/${VOXLOOM_PYTHON_FOLDER}/voxloom)

nanobind_add_module(voxloom_python STABLE_ABI NB_SUPPRESS_WARNINGS arrays.cpp module.cpp running.cpp)
target_compile_options(nanobind-static-abi3 PRIVATE -w)
target_link_libraries(voxloom_python PRIVATE voxloom_sdk)
set_target_properties(voxloom_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/../../..")

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/voxloom voxloom/*.py voxloom/*.pyi voxloom/py.typed)
foreach(file IN LISTS sources)
  add_custom_command(OUTPUT ${package}/${file} DEPENDS voxloom/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/voxloom/${file} ${package}/${file} VERBATIM)
endforeach()
list(TRANSFORM sources PREPEND ${package}/)

get_directory_property(plugins DIRECTORY ../../plugins BUILDSYSTEM_TARGETS)
list(FILTER plugins INCLUDE REGEX _plugin$)
add_custom_command(OUTPUT ${package}/_plugins.pyi DEPENDS voxloom_python ${sources} ${plugins}
  COMMAND ${CMAKE_COMMAND} -E env VOXLOOM_PLUGIN_PATH= XDG_DATA_HOME=${package} ${Python_EXECUTABLE} -B -m voxloom.stubs
  WORKING_DIRECTORY ${package}/.. VERBATIM)
add_custom_target(voxloom_python_stubs ALL DEPENDS ${package}/_plugins.pyi)
add_dependencies(voxloom_installed voxloom_python_stubs)

install(TARGETS voxloom_python DESTINATION ${VOXLOOM_PYTHON_FOLDER}/voxloom COMPONENT python)
install(DIRECTORY ${package} DESTINATION ${VOXLOOM_PYTHON_FOLDER} COMPONENT python REGEX "__pycache__|[.]so$" EXCLUDE)
