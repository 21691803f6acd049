# find_package(Lockstep) gives Lockstep::client, Lockstep::monitor and Lockstep::stats.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  set(Lockstep_FOUND FALSE)
  set(Lockstep_NOT_FOUND_MESSAGE
    "Lockstep needs GCC 16, and ${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}.")
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(hwy)
find_dependency(TBB)
find_dependency(PkgConfig)
find_dependency(Protobuf)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/LockstepTargets.cmake)
