# find_package(Lockstep) gives Lockstep::client, Lockstep::monitor and Lockstep::stats.
include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(hwy)
find_dependency(PkgConfig)
find_dependency(Protobuf)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/LockstepTargets.cmake)
