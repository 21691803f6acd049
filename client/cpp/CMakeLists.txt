add_library(lockstep_client client.cc connection.cc ingest.cc watch.cc)
target_link_libraries(lockstep_client
  PUBLIC lockstep_messages absl::statusor
  PRIVATE lockstep_base lockstep_grpc lockstep_rpc absl::strings)
