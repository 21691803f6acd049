add_library(lockstep_programs brokers.cc program.cc server_process.cc)
target_compile_definitions(lockstep_programs
  PUBLIC LOCKSTEP_PATH="$<TARGET_FILE:lockstep>" LOCKSTEPD_PATH="$<TARGET_FILE:lockstepd>")
add_dependencies(lockstep_programs lockstep lockstepd)

add_library(lockstep_test_streams streams.cc)
target_link_libraries(lockstep_test_streams PUBLIC lockstep_monitor)
