# Mathematics on one vector: sums, histograms, tests, priors, thresholds and bounds.
find_library(LEMON_ARCHIVE liblemon.a REQUIRED)

add_library(lockstep_stats
  bin_statistics.cc dyadic_sums.cc excess_tail.cc histogram.cc normal.cc risk.cc row_kernels.cc
  selection.cc simulation.cc sum_statistics.cc test_options.cc tester.cc mixture/fit.cc
  mixture/prior.cc mixture/rule.cc sets/boxes.cc sets/graph_sets.cc sets/listed_sets.cc
  sets/subsets.cc)
target_link_libraries(lockstep_stats
  PUBLIC lockstep_base hwy::hwy
  PRIVATE hwy::hwy_contrib ${LEMON_ARCHIVE})
# The kernels need vectors of a size known when compiling, and SSSE3 adds only build time.
target_compile_definitions(lockstep_stats PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
