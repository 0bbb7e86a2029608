# Built by ./check fuzz, with Clang. The parsers are compiled anew with libFuzzer's instruments, and all else comes from
# the ordinary build in BUILD.
cmake_minimum_required(VERSION 3.28)
project(VoxloomFuzzer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(parsers
  framework/data/table.cpp framework/data/text.cpp framework/filter/parameter.cpp framework/io/csv.cpp
  framework/graph/pipeline.cpp framework/graph/pipeline_file.cpp framework/graph/plan.cpp
  plugins/diffusion/gradient_files.cpp plugins/diffusion/measurements.cpp
  plugins/lensing/catalogue.cpp plugins/lensing/distances.cpp plugins/lensing/lenses.cpp plugins/lensing/lines.cpp
  plugins/lensing/par.cpp plugins/lensing/par_blocks.cpp plugins/lensing/par_halos.cpp plugins/lensing/sky.cpp)
list(TRANSFORM parsers PREPEND ${root}/)

add_executable(fuzzer fuzzer.cpp properties.cpp ${parsers})
target_include_directories(fuzzer PRIVATE ${root} ${BUILD})
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(fuzzer PRIVATE -O1 -g -ffunction-sections -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined LINKER:--gc-sections)
target_link_libraries(fuzzer PRIVATE nlohmann_json::nlohmann_json Eigen3::Eigen
  ${BUILD}/kernels/libvoxloom_lensing_kernels.a ${BUILD}/lib/libvoxloom.so ${BUILD}/lib/libvoxloom_core.so)
