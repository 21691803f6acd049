# Tells webhooks and Alertmanager of alarms.
add_library(lockstep_notify
  bookmarks.cc notification.cc notifier.cc recipient.cc)
target_link_libraries(lockstep_notify
  PUBLIC lockstep_net lockstep_streams)
