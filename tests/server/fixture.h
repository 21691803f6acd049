// A real server, a client of it, and rows to send.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/support/matchers.h"
#include "tests/support/server_process.h"

namespace lockstep {

inline constexpr size_t kWidth = 16;

inline v1::StreamConfig StandardConfig(size_t width = kWidth) {
  v1::StreamConfig config;
  for (size_t i = 0; i < width; ++i) config.add_channels()->set_name("c" + std::to_string(i));
  config.mutable_settings()->set_baseline(v1::BASELINE_STANDARD);
  return config;
}

template <typename Value>
Rows RowsOf(const std::vector<Value>& values, std::span<const int64_t> times = {}) {
  return {std::span<const Value>(values), times};
}

// Rows of missing values, which raise no alarm.
inline std::vector<double> Blanks(size_t rows) {
  std::vector<double> values(rows * kWidth, std::numeric_limits<double>::quiet_NaN());
  return values;
}

class ServerTest : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(server_.address(), "") << server_.Log();
    ASSERT_TRUE(client_.CreateStream("s", StandardConfig()).ok());
  }

  void TearDown() override {
    // The server would wait out its grace period for an idle connection.
    client_ = Client(server_.address());
    EXPECT_EQ(server_.Stop(), 0) << server_.Log();
  }

  uint64_t RowCount(const std::string& stream = "s") {
    return client_.GetStatus(stream).value().rows();
  }

  ServerProcess server_;
  Client client_{server_.address(), {.reconnect_for = {}}};
};

}  // namespace lockstep
