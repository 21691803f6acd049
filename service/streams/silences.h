// One stream's silences in force, and the alarms that they cover.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"
#include "service/monitor/coverage.h"

namespace lockstep {

absl::Status CheckNote(const std::string& note);

class Silences {
 public:
  explicit Silences(uint64_t last_id = 0) : last_id_(last_id) {}

  // These three change nothing. They give the silences as their events are to describe them.
  absl::StatusOr<v1::Silence> Starting(const v1::CreateSilenceRequest& request,
                                       const v1::StreamConfig& config, Time now) const;
  absl::StatusOr<v1::Silence> Ending(uint64_t id, Time now) const;
  std::vector<v1::Silence> Expired(Time now) const;

  void Add(const v1::Silence& silence);
  void Remove(uint64_t id);
  // Works out what the silenced groups cover. Call it after a change to those or to the channels.
  void Resolve(const v1::StreamConfig& config);

  bool CoverStream() const { return names_.whole_stream(); }
  bool Cover(const v1::Alarm& alarm) const;
  std::optional<Time> next_end() const;
  size_t size() const { return silences_.size(); }
  v1::ListSilencesResponse List() const;
  uint64_t last_id() const { return last_id_; }

 private:
  uint64_t last_id_;
  std::map<uint64_t, v1::Silence> silences_;
  std::set<std::pair<Time, uint64_t>> ends_;  // with their ids
  Coverage names_;
  std::unordered_set<std::string> in_groups_;  // set by Resolve
};

}  // namespace lockstep
