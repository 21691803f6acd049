# From files and request bodies to batches.
find_package(ZLIB REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(lockstep_tables
  dates.cc filters.cc groups.cc input.cc npy_table.cc pivot.cc read_ahead.cc row_order.cc table.cc
  table_fit.cc table_flags.cc table_mark.cc table_sender.cc time_reader.cc verdict_file.cc
  csv/header.cc csv/layout.cc
  csv/long_form.cc csv/long_table.cc csv/plain_lines.cc csv/records.cc csv/row_parser.cc
  csv/short_decimals.cc csv/wide_table.cc json/objects.cc)
target_link_libraries(lockstep_tables
  PUBLIC lockstep_ingest lockstep_options
  PRIVATE lockstep_stats ${CSV_LIBRARY} PkgConfig::DEFLATE ZLIB::ZLIB)
