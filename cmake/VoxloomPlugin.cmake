# How plugins are built, in this tree and against an installed SDK alike.

# Builds for the GPU that is present; with none, for Hopper, plus PTX that older cards compile when they start.
macro(voxloom_enable_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE voxloom_no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(voxloom_no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES "90-real;75-virtual" CACHE STRING "CUDA architectures")
    else()
      set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "CUDA architectures")
    endif()
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)  # or each plugin would start a runtime of its own
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endmacro()

# voxloom_add_kernels(TARGET source...): compiles each source as C++ and, if the SDK has CUDA, as CUDA.
function(voxloom_add_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE Voxloom::kernel_tools)
  if(VOXLOOM_CUDA)
    foreach(source IN LISTS ARGN)
      cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
      set(twin ${CMAKE_CURRENT_BINARY_DIR}/${source}.cu)
      cmake_path(GET twin PARENT_PATH folder)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${folder})  # so that clones share a compiler cache
      file(CONFIGURE OUTPUT ${twin} CONTENT "#include \"${path}\"  // NOLINT(bugprone-suspicious-include)\n")
      target_sources(${target} PRIVATE ${twin})
    endforeach()
    target_compile_features(${target} PRIVATE cuda_std_20)
  endif()
endfunction()

# voxloom_add_plugin(NAME [SOURCES declaration...] [KERNELS source...]): the target NAME_plugin makes the module NAME.so.
# Outside this tree, ctest runs the contract test on its filters.
function(voxloom_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;KERNELS")
  set(target ${name}_plugin)
  add_library(${target} MODULE ${plugin_SOURCES})
  voxloom_add_kernels(${target} ${plugin_KERNELS})
  target_link_libraries(${target} PRIVATE Voxloom::sdk)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  if(TARGET Voxloom::contract)
    string(REPLACE "-" "_" cases ${name})
    add_test(NAME ${name}.contract COMMAND Voxloom::contract "--gtest_filter=Plugins.*:*/${cases}_*")
    # A copy that was installed earlier must not be loaded beside it.
    set_property(TEST ${name}.contract PROPERTY ENVIRONMENT
      "VOXLOOM_PLUGIN_PATH=$<TARGET_FILE_DIR:${target}>" "XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}")
  endif()
endfunction()

# voxloom_add_itk_classes(TARGET NAME): linking TARGET gives <voxloom/NAME.h>, the typed ITK classes of that plugin.
function(voxloom_add_itk_classes target name)
  set(header ${PROJECT_BINARY_DIR}/include/voxloom/${name}.h)
  add_custom_command(OUTPUT ${header} COMMAND Voxloom::generate itk $<TARGET_FILE:${name}_plugin> ${header}
    DEPENDS ${name}_plugin Voxloom::generate VERBATIM)
  add_custom_target(${target}_header ALL DEPENDS ${header})
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}_header)
  target_include_directories(${target} SYSTEM INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${target} INTERFACE Voxloom::itk)
endfunction()
