# A live stream: its journal, recovery, paging policy and silences, and the registry.
add_library(lockstep_streams
  alarm_history.cc column_matcher.cc journal.cc limiter.cc pager.cc registry.cc silences.cc stream.cc
  stream_recovery.cc stream_state.cc update.cc workers.cc)
target_link_libraries(lockstep_streams
  PUBLIC lockstep_ingest lockstep_options lockstep_store
  PRIVATE lockstep_stats)
