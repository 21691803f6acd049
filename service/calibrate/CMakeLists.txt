# From evidence to rarity, by the stream's own past.
add_library(lockstep_calibrate
  calibration.cc departures.cc rate_correction.cc tail_kernel.cc tails.cc)
target_link_libraries(lockstep_calibrate PUBLIC lockstep_detect)
