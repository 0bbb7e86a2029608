# What a kernel's source needs to compile.
add_library(voxloom_kernel_tools INTERFACE)
add_library(Voxloom::kernel_tools ALIAS voxloom_kernel_tools)
set_target_properties(voxloom_kernel_tools PROPERTIES EXPORT_NAME kernel_tools)
target_link_libraries(voxloom_kernel_tools INTERFACE xsimd)
# Nothing is fused unless the source says so, which keeps lanes, tails and devices bit for bit alike.
target_compile_options(voxloom_kernel_tools INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-march=${VOXLOOM_CPU_ARCH};-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  # CMake's default is not to optimise at all, which no user of a kernel wants.
  "$<$<CONFIG:>:-O3>"
  # Without -Werror, a call to host code from a kernel is a warning, and the kernel comes out empty.
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Werror=all-warnings>")

if(VOXLOOM_SANITIZE MATCHES address)
  # These checks keep every lane out of its register, which makes the sampler's tests take hours.
  target_compile_options(voxloom_kernel_tools INTERFACE
    -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
endif()

add_library(voxloom_core SHARED core/cpu_executor.cpp core/executor.cpp core/host_memory.cpp)
add_library(Voxloom::core ALIAS voxloom_core)
set_target_properties(voxloom_core PROPERTIES EXPORT_NAME core)
voxloom_add_kernels(voxloom_core core/pixel_kernels.cpp)
target_compile_features(voxloom_core PUBLIC cxx_std_20)
target_include_directories(voxloom_core PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/voxloom>)
target_link_libraries(voxloom_core PRIVATE TBB::tbb)
if(VOXLOOM_CUDA)
  target_sources(voxloom_core PRIVATE core/cuda_executor.cpp core/foreign.cpp)
  target_compile_definitions(voxloom_core PUBLIC VOXLOOM_WITH_CUDA)
  target_link_libraries(voxloom_core PRIVATE CUDA::cudart)
else()
  target_sources(voxloom_core PRIVATE core/without_cuda.cpp)
endif()

function(add_kernel_library room)
  add_library(voxloom_${room}_kernels STATIC)
  list(TRANSFORM ARGN PREPEND ${room}/)
  voxloom_add_kernels(voxloom_${room}_kernels ${ARGN})
  target_link_libraries(voxloom_${room}_kernels PUBLIC voxloom_core)
  set_target_properties(voxloom_${room}_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()

file(GLOB image_kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/image image/*.cpp)
add_kernel_library(image ${image_kernels})
add_kernel_library(saliency attention.cpp boolean_maps.cpp frames.cpp itti.cpp overlay.cpp scores.cpp spectral.cpp)
target_sources(voxloom_saliency_kernels PRIVATE saliency/itti_one_lane.cpp)
add_kernel_library(diffusion
  sampler_extended.cpp sampler_three_fibres.cpp sampler_two_fibres.cpp sampler_one_fibre.cpp sampler_any_fibres.cpp
  sampler.cpp sticks_fit_double.cpp sticks_fit_float.cpp sticks_maps.cpp tensor.cpp tracks.cpp voxels.cpp phantom.cpp)
target_sources(voxloom_diffusion_kernels PRIVATE diffusion/protocol.cpp diffusion/sampler_one_lane.cpp)
set_source_files_properties(diffusion/sampler_one_lane.cpp saliency/itti_one_lane.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
add_kernel_library(lensing light.cpp maps_double.cpp maps_float.cpp rays.cpp)
target_sources(voxloom_lensing_kernels PRIVATE
  lensing/curve_mesh.cpp lensing/curves.cpp lensing/images.cpp lensing/term.cpp lensing/tracer.cpp)
add_kernel_library(contours objects.cpp snake.cpp cumulated.cpp field.cpp levels.cpp phantom.cpp territories.cpp)
