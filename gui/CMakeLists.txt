find_package(VTK 9.4 REQUIRED COMPONENTS CommonCore CommonDataModel FiltersCore RenderingCore RenderingOpenGL2 RenderingVolumeOpenGL2)

add_library(voxloom_gui SHARED)
set_target_properties(voxloom_gui PROPERTIES AUTOMOC ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# Qt's headers take far longer to compile than most of these files, so each room is compiled as one.
function(add_room room)
  list(TRANSFORM ARGN PREPEND ${room}/)
  target_sources(voxloom_gui PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${room})
endfunction()

add_room(model command_line.cpp document.cpp edits.cpp items.cpp layout.cpp pictures.cpp recovery.cpp report.cpp
  runner.cpp runner_pass.cpp session.cpp sheet.cpp showing.cpp worker.cpp)
add_room(render annotations.cpp colours.cpp contrast.cpp figure.cpp outlines.cpp overlays.cpp picture.cpp plane.cpp
  raster.cpp scene.cpp shader.cpp shown.cpp solids.cpp space.cpp volume_renderer.cpp)
add_room(widgets controls.cpp icons.cpp node_actions.cpp theme.cpp)
add_room(graph graph_view.cpp node_item.cpp palette.cpp)
add_room(panels histogram.cpp layer_panel.cpp node_panel.cpp parameter_editor.cpp probe_panel.cpp table_panel.cpp)
add_room(viewer box_pen.cpp canvas.cpp canvas_input.cpp frame_bar.cpp pen.cpp shape_pen.cpp solid_views.cpp)
add_room(app application.cpp commands.cpp desktop.cpp dialogs.cpp main_window.cpp toast.cpp welcome.cpp)

target_compile_options(voxloom_gui PUBLIC -march=${VOXLOOM_CPU_ARCH} PRIVATE -O2 -fno-math-errno -fno-semantic-interposition)
target_link_libraries(voxloom_gui
  PUBLIC voxloom_sdk Qt6::Widgets Eigen3::Eigen
  PRIVATE Qt6::Svg ${VTK_LIBRARIES} nlohmann_json::nlohmann_json)
vtk_module_autoinit(TARGETS voxloom_gui MODULES ${VTK_LIBRARIES})
add_dependencies(voxloom_program voxloom_gui)
install(TARGETS voxloom_gui LIBRARY DESTINATION lib COMPONENT gui)
install(FILES ../resources/voxloom.desktop DESTINATION share/applications COMPONENT gui)
install(FILES ../resources/voxloom.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT gui)
