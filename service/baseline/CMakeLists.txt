add_library(lockstep_baseline
  archive.cc baseline.cc channel_fit.cc channel_model.cc channel_start.cc learned_channels.cc
  transform.cc)
target_link_libraries(lockstep_baseline
  PUBLIC lockstep_messages lockstep_stats absl::status
  PRIVATE Eigen3::Eigen fmt::fmt)
