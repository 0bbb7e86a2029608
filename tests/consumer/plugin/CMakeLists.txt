cmake_minimum_required(VERSION 3.28)
project(tutorial LANGUAGES CXX)
enable_testing()

find_package(Voxloom REQUIRED COMPONENTS plugin itk)
voxloom_add_plugin(tutorial KERNELS plugin.cpp)
voxloom_add_itk_classes(tutorial_classes tutorial)
