lockstep_test(stats_test SOURCES distributions_test.cc kernels_test.cc LIBRARIES lockstep_stats)
