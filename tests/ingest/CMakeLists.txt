lockstep_test(ingest_test SOURCES batch_test.cc feed_test.cc LIBRARIES lockstep_ingest)
