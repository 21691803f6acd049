find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

add_library(lockstep_commands
  comparison.cc connection.cc flags.cc set_class_flags.cc source_host.cc commands/accept.cc commands/ack.cc commands/alarms.cc
  commands/backup.cc commands/decisions.cc commands/delete.cc commands/evidence.cc
  commands/explain.cc commands/grant.cc commands/maintenance.cc commands/plan.cc commands/revoke.cc
  commands/scan.cc commands/select.cc commands/send.cc commands/silence.cc commands/silences.cc
  commands/status.cc commands/test.cc commands/tokens.cc commands/unsilence.cc commands/update.cc
  commands/verdict.cc commands/watch.cc
  input/joined_table.cc input/known_events.cc input/labels.cc input/workbook.cc
  input/moment.cc input/preview_scan.cc input/source.cc input/vector_file.cc
  render/alarm_list.cc render/describe.cc render/describe_status.cc render/explain.cc render/judged.cc
  render/report.cc render/scores.cc render/spreadsheet.cc render/terminal.cc render/wording.cc)
target_link_libraries(lockstep_commands
  PUBLIC lockstep_client lockstep_sources
  PRIVATE lockstep_stats lockstep_web pugixml::pugixml PkgConfig::ZIP)

add_executable(lockstep main.cc)
target_link_libraries(lockstep PRIVATE lockstep_commands CLI11::CLI11)

# Binding gRPC and protobuf at run time would take longer than scanning a small file, so their
# archives go in ahead of the shared libraries, which the linker then drops. OpenSSL stays shared.
set(archives)
foreach(name grpc++ grpc gpr address_sorting upb re2 cares protobuf)
  find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
  list(APPEND archives ${${name}_ARCHIVE})
endforeach()
list(JOIN archives "," archives)
target_link_libraries(lockstep PRIVATE
  "$<LINK_GROUP:RESCAN,lockstep_grpc,lockstep_messages,${archives}>" ssl crypto z)
target_link_options(lockstep PRIVATE LINKER:--as-needed)

# The flag parser is slow to optimise and runs once.
target_compile_options(lockstep PRIVATE -O0)
target_compile_definitions(lockstep PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
