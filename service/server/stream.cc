#include "service/server/stream.h"

#include <absl/time/clock.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "service/ingest/batch.h"
#include "service/ingest/refusal.h"

namespace lockstep {
namespace {

void LogEvent(const std::string& stream, const v1::AlarmEvent& event) {
  if (event.kind() == v1::AlarmEvent::KIND_UPDATED) return;
  spdlog::info("stream {}: alarm {} {} at row {}", Quoted(stream), event.alarm().id(),
               event.kind() == v1::AlarmEvent::KIND_OPENED ? "opened" : "closed", event.row());
}

}  // namespace

Stream::Stream(std::string name, Monitor monitor, Executor strand,
               const Listeners& server_listeners)
    : name_(std::move(name)),
      strand_(std::move(strand)),
      server_listeners_(server_listeners),
      monitor_(std::move(monitor)) {}

void Stream::Post(std::function<void(Stream&)> task) {
  strand_([self = shared_from_this(), task = std::move(task)] { task(*self); });
}

absl::Status Stream::DeletedError() const {
  return absl::NotFoundError(fmt::format("stream {} was deleted", Quoted(name_)));
}

absl::StatusOr<v1::Ack> Stream::Push(const v1::Batch& batch, v1::Ack ack) {
  if (deleted_) return DeletedError();
  const auto checked =
      CheckedBatch::Check(batch, monitor_.config(), {monitor_.rows(), monitor_.last_time()},
                          absl::GetCurrentTimeNanos());
  if (!checked.ok()) {
    spdlog::warn("stream {}: refused a batch: {}", Quoted(name_),
                 std::string(checked.status().message()));
    return checked.status();
  }
  if (checked->new_rows() > 0) Apply(checked->rows());
  ack.set_rows(monitor_.rows());
  ack.set_revision(history_.revision());
  ack.set_batches(ack.batches() + 1);
  ack.set_applied_rows(ack.applied_rows() + checked->new_rows());
  ack.set_skipped_rows(ack.skipped_rows() + checked->skipped_rows());
  return ack;
}

void Stream::Apply(const Entry& entry) {
  std::vector<v1::AlarmEvent> events = monitor_.Apply(entry);
  if (events.empty()) return;
  const uint64_t first = events.front().revision();
  const uint64_t last = events.back().revision();
  for (v1::AlarmEvent& event : events) {
    LogEvent(name_, event);
    history_.Append(std::move(event));
  }
  for (const auto& listener : AllListeners()) listener->OnEvents(*this, first, last);
}

void Stream::AddListener(const std::shared_ptr<Listener>& listener) {
  if (deleted_) {
    listener->OnDeleted(*this);
  } else {
    listeners_.Add(listener);
  }
}

void Stream::MarkDeleted() {
  deleted_ = true;
  for (const auto& listener : AllListeners()) listener->OnDeleted(*this);
}

v1::Stream Stream::Describe() const {
  v1::Stream stream;
  stream.set_name(name_);
  *stream.mutable_config() = monitor_.config();
  return stream;
}

v1::StreamStatus Stream::Status() const {
  v1::StreamStatus status = monitor_.Status();
  status.set_name(name_);
  return status;
}

std::vector<std::shared_ptr<Listener>> Stream::AllListeners() const {
  auto all = listeners_.Alive();
  for (auto& listener : server_listeners_.Alive()) all.push_back(std::move(listener));
  return all;
}

}  // namespace lockstep
