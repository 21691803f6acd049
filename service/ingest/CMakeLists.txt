# From batches and ticks to checked rows: time rules, gathering and limits.
add_library(lockstep_ingest
  batch.cc feed.cc gap_estimator.cc gatherer.cc old_rows.cc)
target_link_libraries(lockstep_ingest PUBLIC lockstep_monitor absl::flat_hash_map)
