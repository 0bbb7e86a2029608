set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VOXLOOM_PLUGIN_FOLDER})
set(CMAKE_INSTALL_RPATH "$ORIGIN/../..")

function(add_built_in_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  voxloom_add_plugin(${name} SOURCES ${sources})
  target_link_libraries(${name} PRIVATE voxloom_${name}_kernels)
  add_dependencies(program ${name})
  install(TARGETS ${name} DESTINATION ${VOXLOOM_PLUGIN_FOLDER})
endfunction()

add_built_in_plugin(image)

add_built_in_plugin(diffusion)
target_link_libraries(diffusion PRIVATE Eigen3::Eigen)

add_built_in_plugin(saliency)
target_link_libraries(saliency PRIVATE Eigen3::Eigen)
