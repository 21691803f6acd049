# The tests without gRPC, which ThreadSanitizer can run.
lockstep_test(store_test
  SOURCES  disk_fault_test.cc faulty_disk.cc format_test.cc
  LIBRARIES lockstep_server lockstep_test_streams ${SQLITECPP_LIBRARY} SQLite3::SQLite3)
