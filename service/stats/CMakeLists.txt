find_library(LEMON_ARCHIVE liblemon.a REQUIRED)

add_library(lockstep_stats
  dyadic_sums.cc excess_tail.cc histogram.cc normal.cc row_kernels.cc
  mixture.cc mixture_fit.cc rule.cc selection.cc
  boxes.cc graph_sets.cc listed_sets.cc subsets.cc
  bin_statistics.cc risk.cc simulation.cc sum_statistics.cc test_options.cc tester.cc)
target_link_libraries(lockstep_stats
  PUBLIC lockstep_messages absl::statusor $<BUILD_INTERFACE:Boost::headers> fmt::fmt hwy::hwy
  PRIVATE hwy::hwy_contrib ${LEMON_ARCHIVE})
# The kernels need vectors of a size known when compiling, and SSSE3 adds only build time.
target_compile_definitions(lockstep_stats PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Unrolling lets neighbouring vectors overlap in the kernels, which gains about 5%.
# The others let the compiler vectorise plain loops, and change no result.
target_compile_options(lockstep_stats PUBLIC
  "$<BUILD_INTERFACE:-funroll-loops;-ftree-vectorize;-fno-math-errno;-fno-trapping-math>")
