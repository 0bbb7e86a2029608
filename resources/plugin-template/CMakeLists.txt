cmake_minimum_required(VERSION 3.28)
project(myplugin LANGUAGES CXX)
enable_testing()

find_package(Voxloom REQUIRED COMPONENTS plugin)
voxloom_add_plugin(myplugin KERNELS plugin.cpp)
install(TARGETS myplugin_plugin DESTINATION .)
