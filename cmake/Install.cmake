include(CMakePackageConfigHelpers)

install(TARGETS voxloom_core voxloom_kernel_tools voxloom_sdk voxloom_itk voxloom_cli
  EXPORT Voxloom LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(FILES ${example_pipelines} DESTINATION share/voxloom/pipelines)

install(DIRECTORY kernels/core DESTINATION include/voxloom/kernels FILES_MATCHING PATTERN *.h)
install(DIRECTORY framework DESTINATION include/voxloom FILES_MATCHING PATTERN *.h
  PATTERN batch EXCLUDE PATTERN cli EXCLUDE PATTERN nifti_geometry.h EXCLUDE PATTERN tiff_* EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/framework/plugin/sdk_version.h DESTINATION include/voxloom/framework/plugin)
install(FILES plugins/diffusion/gradients.h DESTINATION include/voxloom/plugins/diffusion)
install(FILES plugins/lensing/model.h DESTINATION include/voxloom/plugins/lensing)

configure_file(cmake/VoxloomConfig.cmake.in VoxloomConfig.cmake @ONLY)
write_basic_package_version_file(VoxloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Voxloom NAMESPACE Voxloom:: FILE VoxloomTargets.cmake DESTINATION lib/cmake/Voxloom)
install(FILES ${PROJECT_BINARY_DIR}/VoxloomConfig.cmake ${PROJECT_BINARY_DIR}/VoxloomConfigVersion.cmake
              cmake/VoxloomPlugin.cmake
  DESTINATION lib/cmake/Voxloom)
