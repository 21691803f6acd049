# Rolling detectors, one to a file, which turn residuals into evidence.
add_library(lockstep_detect
  bank.cc channel_cusum.cc lean.cc pile.cc registry.cc shift.cc spread.cc stuck.cc usual_variance.cc
  window_sums.cc regions/interval_kernel.cc regions/interval_match.cc regions/local_sum.cc
  regions/regions.cc scattered/columns.cc scattered/matrix_kernel.cc scattered/pair_kernel.cc
  scattered/pairs.cc scattered/scattered.cc scattered/search_starts.cc scattered/sparse_factors.cc)
target_link_libraries(lockstep_detect PUBLIC lockstep_baseline)
