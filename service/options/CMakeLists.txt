# Settings from the protos, as flags, config keys and URL parameters.
add_library(lockstep_options
  flag.cc settings.cc)
target_link_libraries(lockstep_options PUBLIC lockstep_base)
