find_package(GTest REQUIRED)
include(GoogleTest)
# It passes a macro that its header sets anyway, which would rule out the precompiled headers.
set_target_properties(GTest::gtest PROPERTIES INTERFACE_COMPILE_OPTIONS "")

# lockstep_test(NAME SOURCES ... LIBRARIES ... [PROPERTIES ...]) builds one test program and
# registers its cases.
function(lockstep_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES;PROPERTIES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies are slow to optimise and spend their time in the libraries.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES ${TEST_PROPERTIES})
endfunction()

add_subdirectory(support)
add_subdirectory(stats)
add_subdirectory(claims)
add_subdirectory(baseline)
add_subdirectory(detect)
add_subdirectory(monitor)
add_subdirectory(store)
add_subdirectory(cluster)
add_subdirectory(fuzz)

find_package(benchmark REQUIRED)
add_executable(monitor_bench bench/monitor_bench.cc)
target_link_libraries(monitor_bench PRIVATE lockstep_monitor hwy::hwy)
add_executable(vector_bench bench/vector_bench.cc)
target_link_libraries(vector_bench PRIVATE lockstep_stats benchmark::benchmark)

lockstep_test(batch_test SOURCES ingest/batch_test.cc ingest/feed_test.cc LIBRARIES lockstep_ingest)
lockstep_test(server_test
  SOURCES server/actions_test.cc server/alarms_test.cc server/crash_test.cc server/guards_test.cc
    server/streams_test.cc server/wire_test.cc
  LIBRARIES lockstep_client lockstep_grpc lockstep_health lockstep_programs lockstep_test_streams)
add_executable(operation_bench bench/operation_bench.cc)
target_link_libraries(operation_bench
  PRIVATE lockstep_client lockstep_programs lockstep_streams lockstep_test_streams)
add_executable(cluster_bench bench/cluster_bench.cc)
target_link_libraries(cluster_bench
  PRIVATE lockstep_client lockstep_programs lockstep_store PkgConfig::NATS)
add_executable(server_bench bench/server_bench.cc)
target_link_libraries(server_bench
  PRIVATE lockstep_client lockstep_grpc lockstep_monitor lockstep_programs)

lockstep_test(table_test
  SOURCES tables/csv_test.cc tables/forms_test.cc tables/kernels_test.cc
          tables/npy_and_groups_test.cc
  LIBRARIES lockstep_tables lockstep_stats z)
lockstep_test(cli_test
  SOURCES e2e/cli_test.cc LIBRARIES lockstep_commands lockstep_programs)

# These use Debian's Python, which has the packages of deploy/install-deps.
foreach(name client cluster files guides operations packages page upgrade)
  add_test(NAME Python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python
    COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider test_${name}.py)
  set_tests_properties(Python.${name} PROPERTIES COST 100 TIMEOUT 300
    ENVIRONMENT LOCKSTEP_BUILD=${PROJECT_BINARY_DIR})
endforeach()
