add_library(lockstep_detect
  bank.cc kernels.cc local_sum.cc pile.cc registry.cc shift.cc threshold.cc)
target_link_libraries(lockstep_detect PUBLIC lockstep_baseline)
