# Tells webhooks, Alertmanager, Slack and PagerDuty of alarms.
add_library(lockstep_notify
  bookmarks.cc formats.cc notification.cc notifier.cc page_text.cc recipient.cc)
target_link_libraries(lockstep_notify
  PUBLIC lockstep_net lockstep_streams)
