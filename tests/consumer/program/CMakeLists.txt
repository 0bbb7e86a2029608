cmake_minimum_required(VERSION 3.28)
project(Examples LANGUAGES C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(ITK 5.4 REQUIRED COMPONENTS ITKCommon ITKIONIFTI ITKIOPNG)
include(${ITK_USE_FILE})
find_package(Voxloom REQUIRED)

foreach(plugin image diffusion contours lensing saliency stock)
  add_executable(${plugin} ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE Voxloom::${plugin} ${ITK_LIBRARIES})
endforeach()
