# The component `gui` is the desktop application, `python` the Python package, and `core` all else.
include(CMakePackageConfigHelpers)

install(TARGETS voxloom_core voxloom_kernel_tools voxloom_sdk voxloom_itk voxloom_cli voxloom_generate
  EXPORT Voxloom LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(DIRECTORY resources/pipelines resources/plugin-template DESTINATION share/voxloom)

install(DIRECTORY kernels/core DESTINATION include/voxloom/kernels FILES_MATCHING PATTERN *.h)
install(DIRECTORY framework DESTINATION include/voxloom FILES_MATCHING PATTERN *.h
  REGEX "framework/(batch|cli|generate|python|io/nifti_geometry|io/tiff_)" EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/voxloom DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/framework/plugin/sdk_version.h DESTINATION include/voxloom/framework/plugin)
install(FILES plugins/diffusion/gradients.h DESTINATION include/voxloom/plugins/diffusion)
install(FILES plugins/lensing/model.h DESTINATION include/voxloom/plugins/lensing)

# The build tree is a package too.
set(package lib/cmake/Voxloom)
configure_file(cmake/VoxloomConfig.cmake.in ${package}/VoxloomConfig.cmake @ONLY)
configure_file(cmake/VoxloomPlugin.cmake ${package}/VoxloomPlugin.cmake COPYONLY)
write_basic_package_version_file(${package}/VoxloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
export(EXPORT Voxloom NAMESPACE Voxloom:: FILE ${package}/VoxloomTargets.cmake)
install(EXPORT Voxloom NAMESPACE Voxloom:: FILE VoxloomTargets.cmake DESTINATION ${package})
foreach(file VoxloomConfig VoxloomConfigVersion VoxloomPlugin)
  install(FILES ${PROJECT_BINARY_DIR}/${package}/${file}.cmake DESTINATION ${package})
endforeach()
