find_package(ZLIB REQUIRED)

add_library(lockstep_monitor
  alarms.cc config.cc episode.cc monitor.cc naming.cc scan_order.cc shape.cc timeline.cc track.cc)
target_link_libraries(lockstep_monitor
  PUBLIC lockstep_messages absl::statusor
  PRIVATE lockstep_detect absl::strings absl::time Eigen3::Eigen fmt::fmt ZLIB::ZLIB)
