lockstep_test(table_test SOURCES csv_test.cc forms_test.cc kernels_test.cc npy_and_groups_test.cc
  LIBRARIES lockstep_tables lockstep_stats z)
