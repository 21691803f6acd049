cmake_minimum_required(VERSION 4.4)
project(Lockstep VERSION 0.3.0 LANGUAGES C CXX)

# Clang is for the sanitizers and linters, with GCC 16's library.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
    AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang
      AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Lockstep needs GCC 16, and ${CMAKE_CXX_COMPILER} is version "
    "${CMAKE_CXX_COMPILER_VERSION}. Remove the build folder and run deploy/build, which gets it.")
endif()

option(LOCKSTEP_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 26)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(deploy/runtime.cmake)

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(TBB REQUIRED)

# Debian's Abseil includes <ciso646>, which has a #warning.
add_compile_options(-Wno-cpp)
add_subdirectory(proto)

# Generated code, above, is not held to these warnings.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror)
# Unrolling lets neighbouring vectors overlap in the kernels, which gains about 5%.
# The others let the compiler vectorise plain loops, and change no result.
add_compile_options(-funroll-loops -ftree-vectorize -fno-math-errno -fno-trapping-math -pthread)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It calls #embed an extension even in C++26, and reports Beast's use of std::aligned_storage.
  add_compile_options(-Wno-c23-extensions -Wno-deprecated-declarations)
endif()
# pkg-config names more libraries than the programs use.
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(service)
add_subdirectory(client/cpp)
add_subdirectory(client/cli)
add_subdirectory(client/web)

include(deploy/package.cmake)

if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(deploy/precompile.cmake)
