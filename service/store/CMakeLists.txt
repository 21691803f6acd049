find_package(SQLiteCpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

add_library(lockstep_store
  alarm_desk.cc alarm_history.cc database.cc directory.cc silences.cc store.cc write_queue.cc)
target_link_libraries(lockstep_store
  PUBLIC lockstep_ingest
  PRIVATE SQLiteCpp spdlog::spdlog ZLIB::ZLIB)
