add_library(lockstep_messages
  lockstep/v1/alarm.proto
  lockstep/v1/config.proto
  lockstep/v1/status.proto)
target_link_libraries(lockstep_messages PUBLIC protobuf::libprotobuf)
target_include_directories(lockstep_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
protobuf_generate(TARGET lockstep_messages)
