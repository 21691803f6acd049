find_package(SQLiteCpp REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(NATS REQUIRED IMPORTED_TARGET GLOBAL libnats)

add_library(lockstep_store
  alarm_desk.cc alarm_history.cc database.cc directory.cc disk_store.cc segments.cc silences.cc
  store.cc write_queue.cc
  jetstream/broker.cc jetstream/bucket.cc jetstream/catalog.cc jetstream/chain.cc jetstream/connect.cc
  jetstream/jetstream_store.cc jetstream/layout.cc jetstream/stream_log.cc)
target_link_libraries(lockstep_store
  PUBLIC lockstep_ingest
  PRIVATE SQLiteCpp spdlog::spdlog PkgConfig::DEFLATE PkgConfig::NATS)
