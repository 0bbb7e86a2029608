cmake_minimum_required(VERSION 3.28)
project(Blur LANGUAGES CXX CUDA)

find_package(Voxloom REQUIRED COMPONENTS sdk)
add_executable(blur blur.cu)
set_target_properties(blur PROPERTIES CUDA_STANDARD 20)
target_link_libraries(blur PRIVATE Voxloom::sdk)
