lockstep_test(base_test SOURCES text_test.cc time_test.cc LIBRARIES lockstep_base)
