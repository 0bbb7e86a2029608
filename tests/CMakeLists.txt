find_package(GTest REQUIRED)
include(GoogleTest)

set(VOXLOOM_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Real data and reference results for the tests")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)  # tests take far longer to compile than to run

add_library(test_support STATIC support/support.cpp)
target_link_libraries(test_support PUBLIC voxloom_itk GTest::gmock_main GTest::gmock GTest::gtest)
target_compile_definitions(test_support PRIVATE VOXLOOM_TEST_DATA="${VOXLOOM_TEST_DATA}")

set(stock_filters ITKConvolution ITKLabelMap ITKMathematicalMorphology ITKSmoothing ITKStatistics ITKTransform)

add_library(test_probes STATIC)
voxloom_add_kernels(test_probes kernels/probes.cpp)
target_link_libraries(test_probes PRIVATE voxloom_core)

# Those with threads of their own are apart, so that the thread sanitizer need not build the rest.
file(GLOB engine_tests framework/batch_test.cpp framework/fitting_test.cpp framework/graph_test.cpp
  framework/sequence_test.cpp framework/stream_test.cpp)
add_library(engine_tests OBJECT ${engine_tests})
target_link_libraries(engine_tests PUBLIC test_support nlohmann_json::nlohmann_json TIFF::TIFF)
add_executable(voxloom_engine_tests EXCLUDE_FROM_ALL)
target_link_libraries(voxloom_engine_tests PRIVATE engine_tests)
add_dependencies(voxloom_engine_tests program)

file(GLOB unit_tests CONFIGURE_DEPENDS kernels/*_test.cpp framework/*_test.cpp plugins/*.cpp)
list(REMOVE_ITEM unit_tests ${engine_tests})
add_executable(voxloom_tests ${unit_tests} fuzz/properties.cpp)
target_link_libraries(voxloom_tests PRIVATE
  engine_tests test_probes voxloom_contours_kernels voxloom_lensing_kernels Eigen3::Eigen ZLIB::ZLIB ITKniftiio ITKIONIFTI
  ${stock_filters})
set_source_files_properties(framework/parsers_test.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXLOOM_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")

add_executable(voxloom_contract contract/contract_test.cpp contract/itk_route.cpp contract/routes.cpp)
target_link_libraries(voxloom_contract PRIVATE test_support)

add_executable(voxloom_itk_bench benchmarks/files.cpp benchmarks/main.cpp benchmarks/toolbox.cpp benchmarks/volumes.cpp)
target_link_libraries(voxloom_itk_bench PRIVATE voxloom_itk ITKIONIFTI ${stock_filters})
target_compile_options(voxloom_itk_bench PRIVATE -O3 -march=${VOXLOOM_CPU_ARCH})  # ITK's filters are templates

foreach(name good outdated throwing unlinked)
  add_library(test_plugin_${name} MODULE framework/plugins/${name}.cpp)
  target_link_libraries(test_plugin_${name} PRIVATE voxloom_sdk)
  set_target_properties(test_plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test-plugins)
  add_dependencies(voxloom_tests test_plugin_${name})
endforeach()

foreach(target voxloom_tests voxloom_contract)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endforeach()

if(VOXLOOM_GUI)
  add_subdirectory(gui)
endif()

foreach(part plugin program)
  add_test(NAME InstalledSdk.${part} COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/consumer -DPART=${part} -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake)
endforeach()

# Never built here. It puts the sources of the consumers and the fuzzer in the compilation database, for the linter.
add_library(linted_consumers OBJECT EXCLUDE_FROM_ALL consumer/plugin/plugin.cpp consumer/program/fibres.cpp
  fuzz/fuzzer.cpp)
voxloom_add_kernels(linted_consumers consumer/plugin/scale.cpp)
target_link_libraries(linted_consumers PRIVATE voxloom_itk)
