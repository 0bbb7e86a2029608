cmake_minimum_required(VERSION 3.28)
project(Fetched LANGUAGES C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(FetchContent)
FetchContent_Declare(Voxloom GIT_REPOSITORY ${VOXLOOM_URL} GIT_TAG main EXCLUDE_FROM_ALL)
FetchContent_MakeAvailable(Voxloom)

find_package(ITK 5.4 REQUIRED COMPONENTS ITKCommon ITKIONIFTI)
include(${ITK_USE_FILE})
add_executable(image ../program/image.cpp)
target_link_libraries(image PRIVATE Voxloom::image ${ITK_LIBRARIES})
