lockstep_test(net_test SOURCES http_client_test.cc url_test.cc LIBRARIES lockstep_net)
