// One stream's silences in force, and the alarms that they cover.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "lockstep/v1/service.pb.h"

namespace lockstep {

absl::Status CheckNote(const std::string& note);

// Times are nanoseconds since 1970.
class Silences {
 public:
  absl::StatusOr<v1::Silence> Add(const v1::CreateSilenceRequest& request,
                                  const v1::StreamConfig& config, int64_t now);
  absl::StatusOr<v1::Silence> Remove(uint64_t id, int64_t now);
  std::vector<v1::Silence> RemoveEnded(int64_t now);
  // Works out what is covered. Call it after any change to the silences or to the channels.
  void Resolve(const v1::StreamConfig& config);

  bool CoverStream() const { return whole_stream_; }
  bool Cover(const v1::Alarm& alarm) const;
  std::optional<int64_t> next_end() const { return next_end_; }
  size_t size() const { return silences_.size(); }
  v1::ListSilencesResponse List() const;

 private:
  uint64_t last_id_ = 0;
  std::map<uint64_t, v1::Silence> silences_;
  // Set by Resolve.
  bool whole_stream_ = false;
  std::unordered_set<std::string> channels_;
  std::optional<int64_t> next_end_;
};

}  // namespace lockstep
