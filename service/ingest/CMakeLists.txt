find_package(FastFloat REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(lockstep_ingest
  batch.cc
  csv_table.cc
  dates.cc
  feed.cc
  file.cc
  flag.cc
  gatherer.cc
  groups.cc
  header.cc
  input.cc
  json.cc
  layout.cc
  message.cc
  new_file.cc
  npy_table.cc
  numbers.cc
  records.cc
  rhythm.cc
  row_order.cc
  settings.cc
  table.cc
  time_reader.cc
  time_rules.cc)
target_link_libraries(lockstep_ingest
  PUBLIC lockstep_monitor absl::flat_hash_map absl::strings absl::time fmt::fmt
  PRIVATE FastFloat::fast_float ${CSV_LIBRARY})
