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

foreach(folder
    support base net stats baseline detect calibrate monitor ingest tables store streams server
    cluster e2e claims bench fuzz)
  add_subdirectory(${folder})
endforeach()

# These use Debian's Python, which has the packages of deploy/install-deps.
foreach(name access backtest client cluster delivery files guides losses operations packages page
    mqtt prometheus rarity remote_write sources targets told unattended upgrade)
  add_test(NAME Python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python
    COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider test_${name}.py)
  set_tests_properties(Python.${name} PROPERTIES COST 100 TIMEOUT 300
    ENVIRONMENT LOCKSTEP_BUILD=${PROJECT_BINARY_DIR})
endforeach()
