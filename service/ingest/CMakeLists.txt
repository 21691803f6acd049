find_package(FastFloat REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(lockstep_ingest
  batch.cc
  dates.cc
  endpoint.cc
  feed.cc
  file.cc
  filters.cc
  flag.cc
  gatherer.cc
  groups.cc
  header.cc
  input.cc
  json.cc
  json_objects.cc
  layout.cc
  long_form.cc
  long_table.cc
  message.cc
  new_file.cc
  npy_table.cc
  numbers.cc
  pivot.cc
  plain_lines.cc
  prometheus_table.cc
  read_ahead.cc
  records.cc
  rhythm.cc
  row_order.cc
  row_parser.cc
  settings.cc
  short_decimals.cc
  table.cc
  table_fit.cc
  table_flags.cc
  time_reader.cc
  time_rules.cc
  wide_table.cc)
target_link_libraries(lockstep_ingest
  PUBLIC lockstep_monitor absl::flat_hash_map absl::strings absl::time fmt::fmt
  PRIVATE lockstep_stats Boost::headers
          FastFloat::fast_float ${CSV_LIBRARY} PkgConfig::HTTPLIB ZLIB::ZLIB)
