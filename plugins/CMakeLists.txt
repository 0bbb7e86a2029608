set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VOXLOOM_PLUGIN_FOLDER})
set(CMAKE_INSTALL_RPATH "$ORIGIN/../..")

function(add_built_in_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  voxloom_add_plugin(${name} SOURCES ${sources})
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:voxloom_${name}_kernels>)
  add_dependencies(program ${name})
  install(TARGETS ${name} DESTINATION ${VOXLOOM_PLUGIN_FOLDER})
endfunction()

add_built_in_plugin(image)

add_built_in_plugin(diffusion)
target_link_libraries(diffusion PRIVATE Eigen3::Eigen ITKNrrdIO)
target_include_directories(diffusion SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})

add_built_in_plugin(saliency)
target_link_libraries(saliency PRIVATE Eigen3::Eigen)

add_built_in_plugin(lensing)
target_link_libraries(lensing PRIVATE Eigen3::Eigen voxloom_image_kernels)

add_built_in_plugin(contours)
target_sources(contours PRIVATE image/blocks.cpp image/measurements.cpp image/volume_rules.cpp)
target_link_libraries(contours PRIVATE voxloom_image_kernels)

# A library that takes longer to load than most filters to run goes into a part, which its plugin opens on first use.
function(add_plugin_part plugin part)
  file(GLOB sources CONFIGURE_DEPENDS ${plugin}/${part}/*.cpp)
  set(target ${plugin}_${part})
  add_library(${target} MODULE ${sources})
  target_link_libraries(${target} PRIVATE Voxloom::sdk)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${part} CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${plugin} INSTALL_RPATH "$ORIGIN/../../..")
  add_dependencies(${plugin} ${target})
  install(TARGETS ${target} DESTINATION ${VOXLOOM_PLUGIN_FOLDER}/${plugin})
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
  add_plugin_part(diffusion vtk)
  target_link_libraries(diffusion_vtk PRIVATE VTK::CommonDataModel VTK::IOXML)
  target_compile_definitions(diffusion PRIVATE VOXLOOM_WITH_VTK)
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
