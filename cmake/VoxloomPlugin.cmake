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

# voxloom_add_plugin(NAME [SOURCES declaration...] [KERNELS source...]): makes the module NAME.so.
function(voxloom_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;KERNELS")
  add_library(${name} MODULE ${plugin_SOURCES})
  voxloom_add_kernels(${name} ${plugin_KERNELS})
  target_link_libraries(${name} PRIVATE Voxloom::sdk)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()
