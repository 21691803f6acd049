add_library(lockstep_store alarm_desk.cc alarm_history.cc silences.cc)
target_link_libraries(lockstep_store PUBLIC lockstep_messages absl::statusor PRIVATE lockstep_ingest)
