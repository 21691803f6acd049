# They join the program that ThreadSanitizer runs.
target_sources(store_test PRIVATE alarm_history_test.cc strand_test.cc)
