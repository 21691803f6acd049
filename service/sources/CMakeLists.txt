# What feeds streams by itself.
add_library(lockstep_sources
  prometheus_table.cc)
target_link_libraries(lockstep_sources PUBLIC lockstep_net lockstep_tables PRIVATE PkgConfig::DEFLATE)
