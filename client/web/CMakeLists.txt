# The page's files, as data in the programs. They include it as "web/files.h".
add_library(lockstep_web files.cc)
target_include_directories(lockstep_web PUBLIC ..)
target_link_libraries(lockstep_web PRIVATE absl::strings)
# Debian's ccache does not notice a change to an embedded file.
set_target_properties(lockstep_web PROPERTIES CXX_COMPILER_LAUNCHER "")
