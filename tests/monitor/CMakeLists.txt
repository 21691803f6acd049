lockstep_test(monitor_test
  SOURCES awkward_streams_test.cc detection_test.cc entries_test.cc rarity_test.cc
    real_noise_test.cc recordings_test.cc routine_test.cc told_test.cc trace_test.cc truth_test.cc
  LIBRARIES lockstep_baseline lockstep_tables lockstep_test_streams TBB::tbb)
