# What each channel is expected to be, and the residuals from that.
add_library(lockstep_baseline
  baseline.cc channel_fit.cc channel_model.cc channel_start.cc cycle.cc cycle_kernel.cc cycles.cc factor_kernel.cc
  factors.cc learned_channels.cc period_finder.cc references.cc refits.cc transform.cc
  routine/absences.cc routine/bursts.cc routine/calendar.cc routine/companions.cc routine/habits.cc
  routine/regression.cc)
target_link_libraries(lockstep_baseline
  PUBLIC lockstep_stats 
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
