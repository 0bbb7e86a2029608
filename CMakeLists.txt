cmake_minimum_required(VERSION 3.28)
project(Voxloom VERSION 0.1.0 LANGUAGES C CXX)  # ITK's package needs C

option(VOXLOOM_CUDA "Build the CUDA back end" ON)
option(VOXLOOM_GUI "Build the desktop application, which needs Qt 6 and VTK" ${PROJECT_IS_TOP_LEVEL})
option(VOXLOOM_PYTHON "Build the Python package, which needs nanobind and NumPy" ${PROJECT_IS_TOP_LEVEL})
option(VOXLOOM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VOXLOOM_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(VOXLOOM_CPU_ARCH "x86-64-v3" CACHE STRING "The -march of CPU code; native is faster, but runs only on this kind of host")
set(VOXLOOM_SANITIZE "" CACHE STRING "What -fsanitize gets, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${VOXLOOM_WARNINGS_AS_ERRORS})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wnon-virtual-dtor;-Wno-missing-field-initializers>")
add_link_options(LINKER:--as-needed)
if(VOXLOOM_SANITIZE)
  add_compile_options(-fsanitize=${VOXLOOM_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${VOXLOOM_SANITIZE})
endif()

# The build tree is laid out like an installed one, and the program finds its parts from its own place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)  # CMake pads a build RPATH with empty entries, which mean the working folder
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
set(VOXLOOM_PLUGIN_FOLDER lib/voxloom/plugins)

include(cmake/VoxloomPlugin.cmake)
if(VOXLOOM_CUDA)
  voxloom_enable_cuda()
endif()

find_package(TBB REQUIRED)
find_package(xsimd REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS ITKCommon)

add_custom_target(voxloom_program ALL)  # all that `voxloom` needs at run time
add_custom_target(voxloom_installed ALL)  # all that is installed
add_dependencies(voxloom_installed voxloom_program)

add_subdirectory(kernels)
add_subdirectory(framework)
add_subdirectory(plugins)
if(VOXLOOM_PYTHON)
  add_subdirectory(framework/python)
endif()
if(VOXLOOM_GUI)
  find_package(Qt6 6.9 REQUIRED COMPONENTS Widgets Svg)
  add_subdirectory(gui)
endif()

file(GLOB resources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/resources resources/pipelines/* resources/plugin-template/*)
foreach(file IN LISTS resources)
  configure_file(resources/${file} share/voxloom/${file} COPYONLY)
endforeach()

if(VOXLOOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
