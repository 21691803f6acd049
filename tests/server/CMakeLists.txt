lockstep_test(server_test
  SOURCES actions_test.cc alarms_test.cc crash_test.cc guards_test.cc streams_test.cc wire_test.cc
  LIBRARIES lockstep_client lockstep_grpc lockstep_health lockstep_programs lockstep_test_streams)
