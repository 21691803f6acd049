// Runs a test on every instruction set that this machine and build support.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "service/base/lanes.h"

namespace lockstep {

class EveryTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  float Normal() { return std::normal_distribution<float>()(random_); }
  float Uniform(float low, float high) {
    return std::uniform_real_distribution(low, high)(random_);
  }

  // A padded row of N(0,1) values, a share of them missing.
  Floats Row(size_t size, float missing = 0) {
    Floats row(Padded(size), kMissing);
    for (size_t i = 0; i < size; ++i) row[i] = Uniform(0, 1) < missing ? kMissing : Normal();
    return row;
  }

 private:
  std::mt19937 random_{7};
};

#define LOCKSTEP_ON_EVERY_TARGET(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
                           [](const auto& info) { return hwy::TargetName(info.param); })

}  // namespace lockstep
