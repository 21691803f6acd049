find_package(CLI11 REQUIRED)

add_executable(lockstep
  describe.cc
  flags.cc
  main.cc
  queries.cc
  scan.cc
  send.cc
  settings.cc
  source.cc
  terminal.cc)
target_link_libraries(lockstep PRIVATE
  lockstep_client lockstep_ingest lockstep_monitor absl::strings absl::time CLI11::CLI11 fmt::fmt)
# The flag parser is slow to optimise and runs once.
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0)
