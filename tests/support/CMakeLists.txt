add_library(lockstep_server_process server_process.cc)
target_compile_definitions(lockstep_server_process
  PRIVATE LOCKSTEPD_PATH="$<TARGET_FILE:lockstepd>")
add_dependencies(lockstep_server_process lockstepd)

add_library(lockstep_test_streams streams.cc)
target_link_libraries(lockstep_test_streams PUBLIC lockstep_monitor)
