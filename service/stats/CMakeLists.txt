add_library(lockstep_stats
  dyadic_sums.cc excess_tail.cc histogram.cc horseshoe.cc normal.cc row_kernels.cc)
target_link_libraries(lockstep_stats PUBLIC Boost::headers hwy::hwy)
# The kernels need vectors of a size known when compiling, and SSSE3 adds only build time.
target_compile_definitions(lockstep_stats PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Unrolling lets neighbouring vectors overlap in the kernels, which gains about 5%.
target_compile_options(lockstep_stats PUBLIC -funroll-loops)
