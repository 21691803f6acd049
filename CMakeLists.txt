cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.3.0 LANGUAGES C CXX)

option(LOCKSTEP_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)

add_subdirectory(proto)

# Generated code, above, is not held to these warnings.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror)
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(service/stats)
add_subdirectory(service/baseline)
add_subdirectory(service/detect)
add_subdirectory(service/monitor)
add_subdirectory(service/ingest)
add_subdirectory(service/store)
add_subdirectory(service/server)
add_subdirectory(client/cpp)
add_subdirectory(client/cli)
add_subdirectory(client/web)

include(deploy/package.cmake)

if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
