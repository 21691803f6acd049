lockstep_test(stats_test
  SOURCES distributions_test.cc kernels_test.cc selection_test.cc tester_test.cc
  LIBRARIES lockstep_stats)
