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
add_dependencies(voxloom_engine_tests voxloom_program)

file(GLOB unit_tests CONFIGURE_DEPENDS kernels/*_test.cpp framework/*_test.cpp plugins/*.cpp)
list(REMOVE_ITEM unit_tests ${engine_tests})
add_executable(voxloom_tests ${unit_tests} fuzz/properties.cpp)
target_link_libraries(voxloom_tests PRIVATE
  engine_tests test_probes voxloom_contours_kernels voxloom_lensing_kernels Eigen3::Eigen ZLIB::ZLIB ITKniftiio ITKIONIFTI
  ${stock_filters} Voxloom::contours Voxloom::diffusion Voxloom::image Voxloom::lensing Voxloom::saliency Voxloom::stock)
set_source_files_properties(framework/parsers_test.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXLOOM_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")

if(VOXLOOM_SANITIZE MATCHES undefined)
  # ITK's connected components, a reference here, add offsets to null pointers that they never read.
  set_source_files_properties(plugins/segmentation_test.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()

add_library(test_routes OBJECT contract/itk_route.cpp contract/routes.cpp contract/variants.cpp)
target_link_libraries(test_routes PUBLIC test_support)

add_executable(voxloom_survey benchmarks/survey.cpp)
target_link_libraries(voxloom_survey PRIVATE test_routes)
target_compile_definitions(voxloom_survey PRIVATE VOXLOOM_BENCHMARKS="${CMAKE_CURRENT_SOURCE_DIR}/benchmarks")

add_executable(voxloom_contract contract/contract_test.cpp)
target_link_libraries(voxloom_contract PRIVATE test_routes)
set_target_properties(voxloom_contract PROPERTIES EXPORT_NAME contract)  # for plugins' authors
install(TARGETS voxloom_contract EXPORT Voxloom DESTINATION bin)
add_dependencies(voxloom_installed voxloom_contract)

add_executable(voxloom_itk_bench benchmarks/files.cpp benchmarks/main.cpp benchmarks/overhead.cpp
  benchmarks/toolbox.cpp benchmarks/volumes.cpp)
target_link_libraries(voxloom_itk_bench PRIVATE voxloom_itk ITKIONIFTI ${stock_filters})
target_compile_options(voxloom_itk_bench PRIVATE -O3 -march=${VOXLOOM_CPU_ARCH})  # ITK's filters are templates

foreach(name good outdated throwing unlinked)
  add_library(test_plugin_${name} MODULE framework/plugins/${name}.cpp)
  target_link_libraries(test_plugin_${name} PRIVATE voxloom_sdk)
  set_target_properties(test_plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test-plugins)
  add_dependencies(voxloom_tests test_plugin_${name})
endforeach()

add_library(test_plugin_probe MODULE framework/plugins/probe.cpp)
target_link_libraries(test_plugin_probe PRIVATE voxloom_sdk)
set_target_properties(test_plugin_probe PROPERTIES
  PREFIX "" OUTPUT_NAME probe LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test-probes)
add_dependencies(voxloom_tests test_plugin_probe)

foreach(target voxloom_tests voxloom_contract)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endforeach()

if(VOXLOOM_GUI)
  add_subdirectory(gui)
endif()

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)
set(pytest ${Python_EXECUTABLE} -B -m pytest)
add_test(NAME Docs.AreCurrent
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/update_docs.py $<TARGET_FILE:voxloom_generate> --check)

# In two halves of about equal length.
add_test(NAME InstalledSdk.Programs COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/consumer -k "itk_examples or thrust")
add_test(NAME InstalledSdk.Others COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/consumer -k "not (itk_examples or thrust)")
set_tests_properties(InstalledSdk.Programs InstalledSdk.Others PROPERTIES
  ENVIRONMENT VOXLOOM_BUILD_DIR=${PROJECT_BINARY_DIR} COST 100)

set(python_paths
  PYTHONPATH=${PROJECT_BINARY_DIR}/${VOXLOOM_PYTHON_FOLDER} VOXLOOM_PLUGIN_PATH=${PROJECT_BINARY_DIR}/lib/test-probes)
if(VOXLOOM_PYTHON)
  add_test(NAME Python COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(Python PROPERTIES ENVIRONMENT "${python_paths}" TIMEOUT 300)
endif()

if(VOXLOOM_CUDA)
  target_sources(voxloom_tests PRIVATE framework/gpu_call.cpp)
  target_link_libraries(voxloom_tests PRIVATE CUDA::cudart)

  add_library(stand_in_cuda MODULE support/stand_in_cuda.cpp)
  target_include_directories(stand_in_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_test(NAME StandInCuda.Cpp COMMAND voxloom_tests --gtest_filter=*Transfers.*)
  set(stand_in_tests StandInCuda.Cpp)
  if(VOXLOOM_PYTHON)
    add_test(NAME StandInCuda.Python COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/python -k test_transfers)
    list(APPEND stand_in_tests StandInCuda.Python)
  endif()
  set_tests_properties(${stand_in_tests} PROPERTIES
    ENVIRONMENT "${python_paths};LD_PRELOAD=$<TARGET_FILE:stand_in_cuda>" FAIL_REGULAR_EXPRESSION SKIPPED)
endif()

# Never built here. It puts the sources of the consumers and the fuzzer in the compilation database, for the linter.
file(GLOB examples consumer/program/*.cpp)
add_library(linted_consumers OBJECT EXCLUDE_FROM_ALL ${examples} fuzz/fuzzer.cpp)
voxloom_add_kernels(linted_consumers consumer/plugin/plugin.cpp ../resources/plugin-template/plugin.cpp)
target_link_libraries(linted_consumers PRIVATE Voxloom::image)
if(VOXLOOM_CUDA)
  target_sources(linted_consumers PRIVATE consumer/cuda/blur.cu)
endif()
