find_package(benchmark REQUIRED)


# Only `deploy/build benchmarks` builds them. clang-tidy keeps them from rotting.
add_custom_target(benchmarks)
function(lockstep_bench name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cc)
  add_dependencies(benchmarks ${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

lockstep_bench(monitor_bench lockstep_monitor hwy::hwy TBB::tbb)
lockstep_bench(vector_bench lockstep_stats benchmark::benchmark)
lockstep_bench(server_bench lockstep_client lockstep_grpc lockstep_monitor lockstep_programs)
lockstep_bench(cluster_bench lockstep_client lockstep_programs lockstep_store PkgConfig::NATS)
lockstep_bench(operation_bench
  lockstep_client lockstep_programs lockstep_streams lockstep_test_streams)
