# A plugin loads only into a host built from the same SDK headers, which this digest stands for.
file(GLOB sdk_headers CONFIGURE_DEPENDS ../kernels/core/*.h data/*.h filter/*.h plugin/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sdk_headers})
foreach(header IN LISTS sdk_headers)
  file(SHA256 ${header} digest)
  string(SHA256 sdk_digest "${sdk_digest}${digest}")
endforeach()
string(SUBSTRING ${sdk_digest} 0 12 sdk_digest)
if(VOXLOOM_CUDA)
  set(sdk_cuda "CUDA ${CUDAToolkit_VERSION_MAJOR}")
else()
  set(sdk_cuda "no CUDA")
endif()
configure_file(plugin/sdk_version.h.in plugin/sdk_version.h)

file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)

# All that a plugin or a host program links.
add_library(voxloom_sdk SHARED
  data/image.cpp data/image_info.cpp data/image_ops.cpp data/packed.cpp data/sequence.cpp data/sky.cpp
  data/table.cpp data/text.cpp
  filter/call.cpp filter/device_choice.cpp filter/each_item.cpp filter/execute.cpp filter/filter_spec.cpp
  filter/fitting.cpp filter/parameter.cpp filter/ports.cpp filter/tiles.cpp
  plugin/loader.cpp plugin/registry.cpp
  ${io_sources}
  graph/engine.cpp graph/one_filter.cpp graph/packed_reading.cpp graph/part_reading.cpp graph/pipeline.cpp
  graph/pipeline_file.cpp graph/plan.cpp graph/stream.cpp
  gpu_call.cpp host.cpp)
add_library(Voxloom::sdk ALIAS voxloom_sdk)
set_target_properties(voxloom_sdk PROPERTIES EXPORT_NAME sdk OUTPUT_NAME voxloom)
target_include_directories(voxloom_sdk PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
target_compile_definitions(voxloom_sdk PRIVATE VOXLOOM_PLUGIN_FOLDER="${VOXLOOM_PLUGIN_FOLDER}")
target_link_libraries(voxloom_sdk
  PUBLIC voxloom_core
  PRIVATE nlohmann_json::nlohmann_json TIFF::TIFF ZLIB::ZLIB ${ISAL_LIBRARY} ${CMAKE_DL_LIBS} voxloom_itk_headers
          ITKniftiio ITKIOBMP ITKIOJPEG ITKIOMRC ITKIOMeta ITKIONRRD ITKIOPNG ITKNrrdIO ITKIOVTK)

add_library(voxloom_itk_headers INTERFACE)
target_include_directories(voxloom_itk_headers SYSTEM INTERFACE ${ITK_INCLUDE_DIRS})
target_link_libraries(voxloom_itk_headers INTERFACE ITKCommon)

add_library(voxloom_itk SHARED itk/bridge.cpp itk/handover.cpp itk/holding.cpp)
add_library(Voxloom::itk ALIAS voxloom_itk)
set_target_properties(voxloom_itk PROPERTIES EXPORT_NAME itk)
target_link_libraries(voxloom_itk PUBLIC voxloom_sdk $<BUILD_LOCAL_INTERFACE:voxloom_itk_headers>)

add_executable(voxloom_generate generate/itk_header.cpp generate/main.cpp generate/reference.cpp)
add_executable(Voxloom::generate ALIAS voxloom_generate)
set_target_properties(voxloom_generate PROPERTIES EXPORT_NAME generate)
target_link_libraries(voxloom_generate PRIVATE voxloom_sdk)

file(GLOB cli_sources CONFIGURE_DEPENDS batch/*.cpp cli/*.cpp)
add_executable(voxloom_cli ${cli_sources})
set_target_properties(voxloom_cli PROPERTIES EXPORT_NAME cli OUTPUT_NAME voxloom)
target_link_libraries(voxloom_cli PRIVATE voxloom_sdk CLI11::CLI11 indicators::indicators nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
add_dependencies(voxloom_program voxloom_cli)
add_dependencies(voxloom_installed voxloom_itk voxloom_generate)
