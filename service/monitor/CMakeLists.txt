# The Monitor of one stream, and the life of an alarm.
add_library(lockstep_monitor
  alarm_recorder.cc config.cc grid.cc latest_rows.cc limits.cc maintenance.cc monitor.cc peer_groups.cc
  phrases.cc
  pipeline.cc recording.cc replacements.cc
  scan_order.cc timeline.cc trace.cc verdicts.cc alarms/admission.cc alarms/alarms.cc
  alarms/breaches.cc alarms/change_fit.cc alarms/channel_change.cc alarms/description.cc
  alarms/episode.cc alarms/naming.cc alarms/recovery_test.cc alarms/shape.cc alarms/track.cc)
target_link_libraries(lockstep_monitor
  PUBLIC lockstep_base
  PRIVATE lockstep_calibrate lockstep_migrate)
