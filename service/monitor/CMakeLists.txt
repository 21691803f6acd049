add_library(lockstep_monitor config.cc monitor.cc)
target_link_libraries(lockstep_monitor
  PUBLIC lockstep_messages absl::statusor
  PRIVATE absl::strings absl::time fmt::fmt)
