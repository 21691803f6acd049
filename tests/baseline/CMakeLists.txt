lockstep_test(baseline_test SOURCES baseline_test.cc kernels_test.cc
  LIBRARIES lockstep_baseline lockstep_test_streams)
