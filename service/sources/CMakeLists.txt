# What feeds streams by itself, within the server or `lockstep send`.
find_package(Snappy REQUIRED)
pkg_check_modules(MOSQUITTO REQUIRED IMPORTED_TARGET GLOBAL libmosquitto)

add_library(lockstep_sources
  declaration.cc file_source.cc host.cc mqtt_client.cc mqtt_message.cc mqtt_source.cc
  prometheus_source.cc prometheus_table.cc remote_write.cc series.cc source.cc table_feed.cc
  tick_batches.cc)
target_link_libraries(lockstep_sources
  PUBLIC lockstep_net lockstep_tables
  PRIVATE lockstep_remote_write PkgConfig::DEFLATE PkgConfig::MOSQUITTO Snappy::snappy)
