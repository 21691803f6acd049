// Everything that a stream knows, and every change that can be made to it.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "lockstep/v1/service.pb.h"
#include "service/ingest/feed.h"
#include "service/ingest/gatherer.h"
#include "service/monitor/monitor.h"
#include "service/store/alarm_desk.h"

namespace lockstep {

// Like a Monitor, it has no clock, thread or file. Each change is a message and the wall clock's
// `now`, in nanoseconds since 1970, so the same changes at the same times give the same events.
// A change that fails leaves the stream as it was.
class StreamState {
 public:
  // The settings must have passed CheckFeedSettings.
  StreamState(std::string name, Monitor monitor, v1::FeedSettings settings, int64_t now);

  // Returns `ack` with the batch added.
  absl::StatusOr<v1::Ack> Push(const v1::Batch& batch, v1::Ack ack, int64_t now);
  absl::StatusOr<v1::Stream> Update(const v1::UpdateStreamRequest& request, int64_t now);
  absl::StatusOr<v1::StreamStatus> AcceptNormal(const v1::AcceptNormalRequest& request,
                                                int64_t now);
  absl::StatusOr<v1::Alarm> Acknowledge(const v1::AcknowledgeAlarmRequest& request, int64_t now);
  absl::StatusOr<v1::Silence> CreateSilence(const v1::CreateSilenceRequest& request, int64_t now);
  absl::StatusOr<v1::Silence> DeleteSilence(const v1::DeleteSilenceRequest& request, int64_t now);
  // Does what is due: completes rows of ticks, ends silences, and finds that the feed has stopped.
  void Advance(int64_t now);

  // When Advance next has something to do.
  std::optional<int64_t> NextDue() const;
  const std::string& name() const { return name_; }
  const Monitor& monitor() const { return monitor_; }
  const AlarmDesk& desk() const { return desk_; }
  v1::Stream Describe() const;
  v1::StreamStatus Status() const;

 private:
  absl::Status PushRows(const v1::Batch& batch, v1::Ack& ack, int64_t now);
  absl::Status PushTicks(const v1::Batch& batch, v1::Ack& ack, int64_t now);
  absl::Status CheckLayout(const v1::Batch& batch) const;
  void MarkArrival(int64_t now);
  void ApplyRows(const Rows& rows, int64_t now);
  void ApplyGathered(const GatheredRows& rows, int64_t now);
  void ApplyCommand(const Entry& command, int64_t now);
  StreamPosition Position() const { return {monitor_.rows(), monitor_.last_time()}; }
  Moment At(int64_t now) const;

  const std::string name_;
  Monitor monitor_;
  v1::FeedSettings settings_;
  uint64_t layout_ = 1;
  // The widths of earlier layouts. A batch of such a width may still follow one of them.
  std::set<int> past_widths_;
  Gatherer gatherer_;
  Feed feed_;
  AlarmDesk desk_;
};

}  // namespace lockstep
