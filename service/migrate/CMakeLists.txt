# Brings the state that earlier releases saved up to date.
add_library(lockstep_migrate baseline.cc detection.cc migrate.cc positional.cc)
target_link_libraries(lockstep_migrate PUBLIC lockstep_base)
