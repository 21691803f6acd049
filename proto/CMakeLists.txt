add_library(lockstep_messages
  lockstep/v1/alarm.proto
  lockstep/v1/batch.proto
  lockstep/v1/config.proto
  lockstep/v1/saved.proto
  lockstep/v1/service.proto
  lockstep/v1/status.proto)
target_link_libraries(lockstep_messages PUBLIC protobuf::libprotobuf)
target_include_directories(lockstep_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
protobuf_generate(TARGET lockstep_messages)

pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
add_library(lockstep_grpc lockstep/v1/service.proto)
target_link_libraries(lockstep_grpc PUBLIC lockstep_messages PkgConfig::GRPC)
protobuf_generate(TARGET lockstep_grpc LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN protoc-gen-grpc=${GRPC_CPP_PLUGIN})
