# Tells webhooks and Alertmanager of alarms.
add_library(lockstep_notify
  bookmarks.cc notice.cc notifier.cc recipient.cc)
target_link_libraries(lockstep_notify
  PUBLIC lockstep_streams
  PRIVATE lockstep_server)
