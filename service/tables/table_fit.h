// Fits a table's rows to the stream that they join.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"
#include "service/tables/table.h"

namespace lockstep {

// A mistyped setting is reported before the table is read, and not as a fault of the table.
absl::Status CheckSettings(const v1::Settings& settings);
// Fails if a setting needs times that the table lacks.
absl::Status CheckHasTimes(const Table& table, const v1::Settings& settings);

// Tells the reader of the stream's channels. Times that state no zone are read in the zone that was
// given, or else in the stream's.
void ReadFor(const v1::Stream& stream, const v1::Settings& given, TableOptions& options);

// The table's channels that the stream lacks.
std::vector<v1::Channel> NewChannels(const v1::StreamConfig& table, const v1::Stream& stream);

// Fails if the table or the settings given with it ask for something that the stream is not.
absl::Status CheckFits(const v1::StreamConfig& table, const v1::FeedSettings& feed,
                       const v1::Stream& stream);

// For a table that has passed CheckFits.
class TableFit {
 public:
  TableFit(const v1::StreamConfig& table, const v1::Stream& stream);

  size_t width() const { return width_; }
  // The table's channels, then those that it lacks. Empty if that is the stream's own order.
  const std::vector<std::string>& channels() const { return channels_; }

  // With missing values for the channels that the table lacks. Valid until the next call.
  Rows Widened(const Rows& rows);

 private:
  size_t table_width_;
  size_t width_;
  std::vector<std::string> channels_;

  std::vector<double> widened_;
};

}  // namespace lockstep
