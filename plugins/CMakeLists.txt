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
target_link_libraries(diffusion PRIVATE Eigen3::Eigen)

add_built_in_plugin(saliency)
target_link_libraries(saliency PRIVATE Eigen3::Eigen)

# FFmpeg takes longer to load than most filters to run, so the plugin opens this part when a video is first used.
add_built_in_plugin(video)
add_library(video_ffmpeg MODULE video/ffmpeg/ffmpeg.cpp video/ffmpeg/reader.cpp video/ffmpeg/writer.cpp)
foreach(part avformat avcodec avutil swscale)
  find_library(FFMPEG_${part} ${part} REQUIRED)
  target_link_libraries(video_ffmpeg PRIVATE ${FFMPEG_${part}})
endforeach()
find_path(FFMPEG_HEADERS libavformat/avformat.h REQUIRED)
target_include_directories(video_ffmpeg SYSTEM PRIVATE ${FFMPEG_HEADERS})
target_link_libraries(video_ffmpeg PRIVATE Voxloom::sdk)
set_target_properties(video_ffmpeg PROPERTIES PREFIX "" OUTPUT_NAME ffmpeg CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/video INSTALL_RPATH "$ORIGIN/../../..")
add_dependencies(video video_ffmpeg)
install(TARGETS video_ffmpeg DESTINATION ${VOXLOOM_PLUGIN_FOLDER}/video)
