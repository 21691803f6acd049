# Keeps each stream's log, snapshot and alarm history, on disk or in JetStream.
find_package(SQLite3 REQUIRED GLOBAL)
# Its CMake package names a target that is deprecated.
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
pkg_check_modules(NATS REQUIRED IMPORTED_TARGET GLOBAL libnats)

add_library(lockstep_store
  directory.cc store.cc disk/database.cc disk/disk_store.cc disk/segments.cc disk/write_queue.cc
  jetstream/broker.cc jetstream/bucket.cc jetstream/catalog.cc jetstream/chain.cc
  jetstream/connect.cc jetstream/jetstream_store.cc jetstream/stream_log.cc jetstream/topology.cc
  jetstream/versions.cc)
target_link_libraries(lockstep_store
  PUBLIC lockstep_base spdlog::spdlog
  PRIVATE ${SQLITECPP_LIBRARY} SQLite3::SQLite3 PkgConfig::DEFLATE PkgConfig::NATS)
