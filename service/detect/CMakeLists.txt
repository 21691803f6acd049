add_library(lockstep_detect
  bank.cc channel_evidence.cc columns.cc interval_kernel.cc interval_match.cc
  local_sum.cc matrix_kernel.cc peaks.cc
  regions.cc scattered.cc search_starts.cc sparse_factors.cc pile.cc registry.cc shift.cc
  spread.cc stuck.cc threshold.cc usual_variance.cc window_sums.cc)
target_link_libraries(lockstep_detect PUBLIC lockstep_baseline)
