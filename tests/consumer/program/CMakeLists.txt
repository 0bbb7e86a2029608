cmake_minimum_required(VERSION 3.28)
project(Fibres LANGUAGES C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(ITK 5.4 REQUIRED COMPONENTS ITKCommon ITKIONIFTI)
include(${ITK_USE_FILE})
find_package(Voxloom REQUIRED COMPONENTS itk)

add_executable(fibres fibres.cpp)
target_link_libraries(fibres PRIVATE Voxloom::itk ${ITK_LIBRARIES})
