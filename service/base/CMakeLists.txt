# What any program needs and no library gives: errors, files, quoting, time and saved state.
find_package(FastFloat REQUIRED)


add_library(lockstep_base
  archive.cc boost_json.cc errors.cc file.cc invalid.cc json.cc new_file.cc numbers.cc
  parallel.cc quoting.cc time.cc time_zone.cc wording.cc)
target_link_libraries(lockstep_base
  PUBLIC lockstep_messages absl::statusor absl::strings $<BUILD_INTERFACE:Boost::headers>
  PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> TBB::tbb)
