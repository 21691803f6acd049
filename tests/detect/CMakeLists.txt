lockstep_test(detect_test SOURCES detect_test.cc LIBRARIES lockstep_detect)
