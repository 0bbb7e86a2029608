cmake_minimum_required(VERSION 3.28)
project(Tutorial LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Voxloom REQUIRED COMPONENTS plugin)
voxloom_add_plugin(tutorial SOURCES plugin.cpp KERNELS scale.cpp)
