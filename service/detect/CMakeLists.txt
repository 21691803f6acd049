add_library(lockstep_detect
  bank.cc interval_kernel.cc local_sum.cc pile.cc registry.cc shift.cc threshold.cc
  usual_variance.cc window_sums.cc)
target_link_libraries(lockstep_detect PUBLIC lockstep_baseline)
