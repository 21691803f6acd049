find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_executable(lockstepd
  ingest_call.cc main.cc pages.cc registry.cc server.cc stream.cc stream_state.cc update.cc
  watch_call.cc workers.cc)
target_compile_definitions(lockstepd PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstepd PRIVATE
  lockstep_grpc lockstep_health lockstep_ingest lockstep_monitor lockstep_stats lockstep_store
  ${GRPC_REFLECTION} absl::strings absl::time Boost::headers CLI11::CLI11 fmt::fmt spdlog::spdlog)
