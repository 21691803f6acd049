add_library(lockstep_ingest batch.cc)
target_link_libraries(lockstep_ingest
  PUBLIC lockstep_monitor absl::strings fmt::fmt
  PRIVATE absl::flat_hash_map absl::time)
