lockstep_test(cluster_test
  SOURCES failover_test.cc jetstream_test.cc owners_test.cc subjects_test.cc workers_test.cc
  LIBRARIES lockstep_client lockstep_programs lockstep_cluster lockstep_test_streams
  PROPERTIES TIMEOUT 400)
