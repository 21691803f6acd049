add_library(lockstep_store alarm_history.cc)
target_link_libraries(lockstep_store PUBLIC lockstep_messages absl::statusor PRIVATE fmt::fmt)
