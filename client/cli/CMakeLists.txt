find_package(CLI11 REQUIRED)

add_library(lockstep_commands
  actions.cc
  administration.cc
  alarm_list.cc
  connection.cc
  describe.cc
  describe_status.cc
  explain.cc
  flags.cc
  head_start.cc
  plan.cc
  prometheus.cc
  queries.cc
  report.cc
  scan.cc
  send.cc
  source.cc
  spreadsheet.cc
  terminal.cc
  update.cc
  vector_file.cc
  vectors.cc
  wording.cc)
target_link_libraries(lockstep_commands
  PUBLIC lockstep_client lockstep_sources
  PRIVATE lockstep_stats lockstep_web)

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
