find_package(SQLiteCpp REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)

add_library(lockstep_store
  alarm_desk.cc alarm_history.cc database.cc directory.cc segments.cc silences.cc store.cc
  write_queue.cc)
target_link_libraries(lockstep_store
  PUBLIC lockstep_ingest
  PRIVATE SQLiteCpp spdlog::spdlog PkgConfig::DEFLATE)
