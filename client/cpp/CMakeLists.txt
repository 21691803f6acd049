add_library(lockstep_client client.cc)
target_link_libraries(lockstep_client
  PUBLIC lockstep_messages absl::statusor
  PRIVATE lockstep_grpc fmt::fmt)
