set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VOXLOOM_PLUGIN_FOLDER})
set(CMAKE_INSTALL_RPATH "$ORIGIN/../..")

function(add_built_in_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  voxloom_add_plugin(${name} SOURCES ${sources})
  target_link_libraries(${name}_plugin PRIVATE $<TARGET_NAME_IF_EXISTS:voxloom_${name}_kernels>)
  add_dependencies(voxloom_program ${name}_plugin)
  install(TARGETS ${name}_plugin DESTINATION ${VOXLOOM_PLUGIN_FOLDER})
endfunction()

function(add_plugin_with_filters name)
  add_built_in_plugin(${name})
  set(classes voxloom_${name}_classes)
  voxloom_add_itk_classes(${classes} ${name})
  add_dependencies(voxloom_installed ${classes}_header)
  # Voxloom::itk is the adapter.
  string(REPLACE itk stock exported ${name})
  add_library(Voxloom::${exported} ALIAS ${classes})
  set_target_properties(${classes} PROPERTIES EXPORT_NAME ${exported})
  install(TARGETS ${classes} EXPORT Voxloom)
endfunction()

add_library(plugins_common OBJECT common/blocks.cpp common/measurements.cpp common/volume_rules.cpp)
target_link_libraries(plugins_common PRIVATE Voxloom::sdk)
set_target_properties(plugins_common PROPERTIES CXX_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

add_plugin_with_filters(image)
target_link_libraries(image_plugin PRIVATE plugins_common)

add_plugin_with_filters(diffusion)
target_link_libraries(diffusion_plugin PRIVATE Eigen3::Eigen ITKNrrdIO)
target_include_directories(diffusion_plugin SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})

add_plugin_with_filters(saliency)
target_link_libraries(saliency_plugin PRIVATE Eigen3::Eigen)

add_plugin_with_filters(lensing)
target_link_libraries(lensing_plugin PRIVATE Eigen3::Eigen voxloom_image_kernels)

add_plugin_with_filters(contours)
target_link_libraries(contours_plugin PRIVATE plugins_common voxloom_image_kernels)

# A library that takes longer to load than most filters to run goes into a part, which its plugin opens on first use.
# Further arguments go to install().
function(add_plugin_part plugin part)
  file(GLOB sources CONFIGURE_DEPENDS ${plugin}/${part}/*.cpp)
  set(target ${plugin}_${part})
  add_library(${target} MODULE ${sources})
  target_link_libraries(${target} PRIVATE Voxloom::sdk)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${part} CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${plugin} INSTALL_RPATH "$ORIGIN/../../..")
  add_dependencies(${plugin}_plugin ${target})
  install(TARGETS ${target} DESTINATION ${VOXLOOM_PLUGIN_FOLDER}/${plugin} ${ARGN})
endfunction()

# For libraries that have no CMake package.
function(link_found_libraries target header)
  foreach(library IN LISTS ARGN)
    find_library(VOXLOOM_LIBRARY_${library} ${library} REQUIRED)
    target_link_libraries(${target} PRIVATE ${VOXLOOM_LIBRARY_${library}})
  endforeach()
  find_path(VOXLOOM_HEADERS_${target} ${header} REQUIRED)
  target_include_directories(${target} SYSTEM PRIVATE ${VOXLOOM_HEADERS_${target}})
endfunction()

if(VOXLOOM_GUI)
  find_package(VTK 9.4 REQUIRED COMPONENTS CommonDataModel IOXML)
  add_plugin_part(diffusion vtk COMPONENT gui)
  target_link_libraries(diffusion_vtk PRIVATE VTK::CommonDataModel VTK::IOXML)
  target_compile_definitions(diffusion_plugin PRIVATE VOXLOOM_WITH_VTK)
endif()

add_plugin_with_filters(itk)
add_plugin_part(itk stock)
target_link_libraries(itk_stock PRIVATE voxloom_itk_headers ITKConvolution ITKMathematicalMorphology ITKOptimizersv4
  ITKRegionGrowing ITKRegistrationMethodsv4 ITKSmoothing ITKSpatialObjects ITKStatistics ITKTransform)
target_link_options(itk_stock PRIVATE LINKER:--no-undefined)
target_compile_options(itk_stock PRIVATE -O2 -march=${VOXLOOM_CPU_ARCH} -fvisibility-inlines-hidden)
if(VOXLOOM_SANITIZE MATCHES undefined)
  # ITK's neighbourhood iterator adds offsets to null pointers that it never reads.
  set_source_files_properties(itk/stock/regions.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()

add_built_in_plugin(video)
add_plugin_part(video ffmpeg)
link_found_libraries(video_ffmpeg libavformat/avformat.h avformat avcodec avutil swscale)

add_built_in_plugin(fits)
add_plugin_part(fits cfitsio)
link_found_libraries(fits_cfitsio fitsio.h cfitsio wcs)
target_link_libraries(fits_cfitsio PRIVATE Eigen3::Eigen)

add_built_in_plugin(dicom)
add_plugin_part(dicom gdcm)
target_link_libraries(dicom_gdcm PRIVATE voxloom_itk_headers ITKIOGDCM gdcmMSFF)
