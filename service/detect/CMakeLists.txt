# Rolling detectors, one to a file, which turn residuals into evidence.
add_library(lockstep_detect
  channel_cusum.cc columns.cc interval_kernel.cc interval_match.cc local_sum.cc
  matrix_kernel.cc pile.cc regions.cc registry.cc scattered.cc search_starts.cc shift.cc
  sparse_factors.cc spread.cc stuck.cc usual_variance.cc window_sums.cc)
target_link_libraries(lockstep_detect PUBLIC lockstep_baseline)
