# What both ends of a gRPC call share: channels and statuses.
add_library(lockstep_rpc channel.cc)
target_link_libraries(lockstep_rpc PUBLIC lockstep_messages absl::status PkgConfig::GRPC)
