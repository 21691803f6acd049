# The Monitor of one stream, and the life of an alarm.
add_library(lockstep_monitor
  alarm_recorder.cc config.cc grid.cc maintenance.cc monitor.cc phrases.cc pipeline.cc
  scan_order.cc timeline.cc trace.cc alarms/admission.cc
  alarms/alarms.cc alarms/description.cc
  alarms/change_fit.cc
  alarms/channel_change.cc alarms/episode.cc alarms/naming.cc alarms/recovery_test.cc
  alarms/shape.cc alarms/track.cc)
target_link_libraries(lockstep_monitor
  PUBLIC lockstep_base
  PRIVATE lockstep_calibrate lockstep_migrate)
