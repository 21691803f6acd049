add_library(lockstep_monitor
  alarm_recorder.cc alarms.cc change_fit.cc config.cc ending.cc episode.cc grid.cc maintenance.cc
  monitor.cc naming.cc phrases.cc pipeline.cc scan_order.cc shape.cc timeline.cc trace.cc track.cc)
target_link_libraries(lockstep_monitor
  PUBLIC lockstep_messages absl::statusor absl::strings fmt::fmt
  PRIVATE lockstep_detect absl::time)
