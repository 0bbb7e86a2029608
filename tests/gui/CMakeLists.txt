find_package(Qt6 REQUIRED COMPONENTS Test)

add_library(gui_driver STATIC display.cpp driver.cpp stranger.cpp)
target_link_libraries(gui_driver PUBLIC voxloom_gui test_support Qt6::Test)

add_executable(voxloom_gui_tests
  diffusion_task_test.cpp drawing_test.cpp files_test.cpp graph_test.cpp parameters_test.cpp render_test.cpp
  saliency_task_test.cpp viewer_test.cpp contours_task_test.cpp lensing_task_test.cpp)
add_executable(voxloom_gui_bench bench.cpp)
add_executable(voxloom_gui_screenshots screenshots.cpp)
set_target_properties(gui_driver voxloom_gui_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
foreach(target voxloom_gui_tests voxloom_gui_bench voxloom_gui_screenshots)
  target_link_libraries(${target} PRIVATE gui_driver)
endforeach()

gtest_discover_tests(voxloom_gui_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX Gui. PROPERTIES TIMEOUT 120)
# Qt reads the scale once, so these need a process of their own.
foreach(scale 1.5 2)
  add_test(NAME Gui.AtScale${scale} COMMAND voxloom_gui_tests --gtest_filter=Viewer.Anatomy*:Drawing.*:GraphEditor.Links*)
  set_tests_properties(Gui.AtScale${scale} PROPERTIES ENVIRONMENT QT_SCALE_FACTOR=${scale} TIMEOUT 120)
endforeach()
