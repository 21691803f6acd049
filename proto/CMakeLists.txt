add_library(lockstep_messages
  lockstep/v1/access.proto
  lockstep/v1/alarm.proto
  lockstep/v1/batch.proto
  lockstep/v1/cluster.proto
  lockstep/v1/config.proto
  lockstep/v1/feed.proto
  lockstep/v1/overview.proto
  lockstep/v1/prior.proto
  lockstep/v1/saved.proto
  lockstep/v1/server.proto
  lockstep/v1/service.proto
  lockstep/v1/status.proto
  lockstep/v1/vector.proto)
target_link_libraries(lockstep_messages PUBLIC protobuf::libprotobuf)
target_include_directories(lockstep_messages SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
protobuf_generate(TARGET lockstep_messages)

add_library(lockstep_remote_write prometheus/remote.proto)
target_link_libraries(lockstep_remote_write PUBLIC lockstep_messages)
protobuf_generate(TARGET lockstep_remote_write)

pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
add_library(lockstep_grpc lockstep/v1/service.proto)
target_link_libraries(lockstep_grpc PUBLIC lockstep_messages PkgConfig::GRPC)
protobuf_generate(TARGET lockstep_grpc LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN protoc-gen-grpc=${GRPC_CPP_PLUGIN})

# gRPC serves health checks without their descriptors, which reflection clients such as grpcurl
# need. These are objects because nothing refers to them, so a linker would drop a library.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
add_custom_command(OUTPUT grpc/health/v1/health.pb.cc grpc/health/v1/health.pb.h
  COMMAND protobuf::protoc -I ${GRPC_PROTO_DIR} --cpp_out . grpc/health/v1/health.proto)
add_library(lockstep_health OBJECT grpc/health/v1/health.pb.cc)
target_link_libraries(lockstep_health PUBLIC lockstep_messages)
