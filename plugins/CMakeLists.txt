set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VOXLOOM_PLUGIN_FOLDER})
set(CMAKE_INSTALL_RPATH "$ORIGIN/../..")

function(add_built_in_plugin name)
  list(TRANSFORM ARGN PREPEND ${name}/)
  voxloom_add_plugin(${name} SOURCES ${ARGN})
  target_link_libraries(${name} PRIVATE voxloom_${name}_kernels)
  add_dependencies(program ${name})
  install(TARGETS ${name} DESTINATION ${VOXLOOM_PLUGIN_FOLDER})
endfunction()

add_built_in_plugin(image plugin.cpp benchmarks.cpp crop.cpp gaussian.cpp gradient.cpp mask.cpp rank.cpp threshold.cpp)

add_built_in_plugin(diffusion
  plugin.cpp benchmarks.cpp gradient_files.cpp measurements.cpp phantom.cpp sample.cpp sticks.cpp tensor.cpp voxelwise.cpp)
target_link_libraries(diffusion PRIVATE Eigen3::Eigen)

add_built_in_plugin(saliency plugin.cpp benchmarks.cpp itti.cpp pictures.cpp scan_path.cpp score.cpp)
target_link_libraries(saliency PRIVATE Eigen3::Eigen)
