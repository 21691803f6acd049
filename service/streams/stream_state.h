// Everything that a stream knows, and every change that can be made to it.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/v1/saved.pb.h"
#include "service/base/time.h"
#include "service/ingest/feed.h"
#include "service/ingest/gatherer.h"
#include "service/monitor/alarm_recorder.h"
#include "service/monitor/monitor.h"
#include "service/store/record.h"
#include "service/streams/pager.h"
#include "service/streams/writers.h"

namespace lockstep {

// Like a Monitor, it has no clock, thread or file. Each change is a message and the wall clock's
// `now`, so the same changes at the same times give the same events.
// A change that fails leaves the stream as it was. stream_recovery.cc saves and recovers it.
class StreamState {
 public:
  static absl::StatusOr<std::unique_ptr<StreamState>> Create(const v1::CreateStreamRequest& request,
                                                             Time now);
  // Restores the snapshot and replays the log. The stored events are the record, whatever the
  // replay finds. Call Restart next. Fails with DATA_LOSS, or with FAILED_PRECONDITION on a newer
  // version's state.
  static absl::StatusOr<std::unique_ptr<StreamState>> Recover(const std::string& name,
                                                              const StoredStream& stored);
  // Brings the Monitor in line with the record, and returns the entry to log.
  v1::LogEntry Restart(Time now);
  std::string Save();
  // The events and the alarm rows that have come about since the last call.
  std::vector<Record> TakeNewRecords();
  std::vector<uint64_t> TakeDroppedEvents() { return pager_->history().TakeDroppedEvents(); }
  void MarkPagesSent(uint64_t revision) { pager_->history().MarkSent(revision); }

  // Returns `ack`, or the writer's own if the request has one, with the batch added.
  absl::StatusOr<v1::Ack> Push(const v1::PushRequest& request, v1::Ack ack, Time now);
  absl::StatusOr<v1::Stream> Update(const v1::UpdateStreamRequest& request, Time now);
  absl::StatusOr<v1::StreamStatus> AcceptNormal(const v1::AcceptNormalRequest& request, Time now);
  absl::StatusOr<v1::Alarm> Acknowledge(const v1::AcknowledgeAlarmRequest& request, Time now);
  absl::StatusOr<v1::Silence> CreateSilence(const v1::CreateSilenceRequest& request, Time now);
  absl::StatusOr<v1::Silence> DeleteSilence(const v1::DeleteSilenceRequest& request, Time now);
  // Does what is due: completes rows of ticks, ends silences, and finds that the feed has stopped.
  void Advance(Time now);

  // When Advance next has something to do.
  std::optional<Time> NextDue() const;
  uint64_t id() const { return id_; }
  uint64_t layout() const { return layout_; }
  // The places of the channels that have had no value for `retire_after`.
  std::vector<size_t> LongGone() const;
  bool has_log() const { return settings_.log() != v1::LOG_OFF; }
  const Monitor& monitor() const { return monitor_; }
  const Pager& pager() const { return *pager_; }
  const Writers& writers() const { return writers_; }
  StreamPosition Position() const {
    return {monitor_.rows(), monitor_.last_time().transform(FromNanos), feed_.leap()};
  }
  const AlarmRecorder& recorder() const { return recorder_; }
  v1::Stream Describe() const;
  v1::StreamStatus Status() const;
  v1::Overview Overview() const;

 private:
  StreamState(std::string name, Monitor monitor, v1::FeedSettings settings, Time now);

  absl::Status PushRows(const v1::Batch& batch, v1::Ack& ack, Time now);
  absl::Status PushTicks(const v1::Batch& batch, v1::Ack& ack, Time now);
  absl::Status CheckLayout(const v1::Batch& batch) const;
  // For a batch that is being taken.
  void FollowSender(const v1::Batch& batch, uint64_t dropped, Time now);
  void MarkArrival(Time now);
  void ApplyRows(const Rows& rows, Time now);
  void ApplyGathered(const GatheredRows& rows, Time now);
  void ApplyCommand(const Entry& command, Time now);
  Moment At(Time now) const;

  static absl::StatusOr<std::unique_ptr<StreamState>> Restore(const std::string& name,
                                                              v1::SavedStream& saved);
  void Persist(Archive& archive);
  absl::Status Replay(const v1::LogEntry& entry);
  absl::Status AdoptRecord(const v1::SavedPager& saved, const std::vector<std::string>& events);
  void FollowRecordedAlarms();
  void Resume(const v1::LogEntry& restart);

  const std::string name_;
  uint64_t id_;
  Monitor monitor_;
  v1::FeedSettings settings_;
  uint64_t layout_ = 1;
  // The widths of earlier layouts. A batch of such a width may still follow one of them.
  std::vector<int> past_widths_;
  Gatherer gatherer_;
  Feed feed_;
  Writers writers_;
  std::vector<v1::TableMark> tables_;  // the latest last
  uint64_t late_rows_ = 0;
  AlarmRecorder recorder_;

  std::unique_ptr<Pager> pager_ = std::make_unique<Pager>();
};

}  // namespace lockstep
