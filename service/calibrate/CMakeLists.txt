# From evidence to a decision, by the stream's own past.
add_library(lockstep_calibrate
  bank.cc peaks.cc threshold.cc)
target_link_libraries(lockstep_calibrate PUBLIC lockstep_detect)
