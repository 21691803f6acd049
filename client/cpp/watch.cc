// Watch notes how far it has come in each stream, so that it can go on from there.
#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "client/cpp/connection.h"
#include "service/rpc/status.h"

namespace lockstep {

class Watch::Call {
 public:
  Call(std::shared_ptr<const Connection> connection, v1::WatchAlarmsRequest request,
       const absl::StatusOr<std::vector<v1::StreamStatus>>& streams)
      : connection_(std::move(connection)),
        request_(std::move(request)),
        final_status_(streams.status()) {
    if (!streams.ok()) return;
    for (const v1::StreamStatus& stream : *streams) {
      Positions()[stream.id()] =
          request_.has_after_revision() ? request_.after_revision() : stream.revision();
    }
    // The server checks a revision that the caller gave.
    v1::WatchAlarmsRequest first = request_;
    first.has_after_revision() ? first.clear_resume() : static_cast<void>(first.mutable_resume());
    request_.clear_after_revision();
    Connect(first);
  }

  absl::StatusOr<v1::WatchAlarmsResponse> Next() {
    v1::WatchAlarmsResponse response;
    while (final_status_.ok()) {
      if (attempt_->rpc->Read(&response)) {
        outage_.End();
        if (IsNews(response)) return response;
        continue;
      }
      // Headers show that the watch was in place, so this is a new outage.
      if (attempt_->context->GetServerInitialMetadata().count(kWatchingHeader) > 0) outage_.End();
      const absl::Status error = EndedEarly(attempt_->Finish(*connection_));
      request_.mutable_resume();
      has_reconnected_ = true;
      cancelled_ || outage_.ShouldRetry(*connection_, error) ? Connect(request_)
                                                             : final_status_.Update(error);
    }
    return final_status_;
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    if (attempt_) attempt_->context->TryCancel();
  }

 private:
  using Rpc = Attempt<grpc::ClientReader<v1::WatchAlarmsResponse>, v1::WatchAlarmsResponse>;
  using Mark = std::tuple<int, uint64_t, uint64_t>;
  static constexpr size_t kMostMarks = 10'000;

  google::protobuf::Map<uint64_t, uint64_t>& Positions() {
    return *request_.mutable_resume()->mutable_revisions();
  }

  void Connect(const v1::WatchAlarmsRequest& request) {
    std::unique_lock lock(mutex_);
    if (cancelled_) return final_status_.Update(absl::CancelledError("the watch was cancelled"));
    attempt_ = std::make_unique<Rpc>(*connection_);
    lock.unlock();
    attempt_->rpc = connection_->stub().WatchAlarms(attempt_->context.get(), request);
    attempt_->rpc->WaitForInitialMetadata();
  }

  // An event that was not durable comes again after a break. If resent rows raise it, other events
  // may have come first and changed its revision.
  bool IsNews(const v1::WatchAlarmsResponse& response) {
    const v1::AlarmEvent& event = response.event();
    uint64_t& position = Positions()[response.stream_id()];
    position = std::max(std::min(position, event.revision() - 1), response.durable_revision());
    const bool durable = response.durable_revision() == event.revision();
    if (durable && !undurable_.contains(response.stream_id())) return true;

    std::deque<Mark>& marks = undurable_[response.stream_id()];
    // An escalation that is held back may come again on the same row, as a page.
    const bool from_rows =
        event.kind() <= v1::AlarmEvent::KIND_CLOSED ||
        (event.kind() == v1::AlarmEvent::KIND_ESCALATED && event.paging() == v1::PAGING_PAGE);
    const Mark mark{event.kind(), event.row(), from_rows ? event.alarm().id() : event.revision()};
    if (has_reconnected_ && std::ranges::count(marks, mark) > 0) return false;
    if (!durable) marks.push_back(mark);
    if (marks.size() > kMostMarks) marks.pop_front();
    return true;
  }

  const std::shared_ptr<const Connection> connection_;
  v1::WatchAlarmsRequest request_;
  absl::Status final_status_;
  Outage outage_;
  bool has_reconnected_ = false;
  std::map<uint64_t, std::deque<Mark>> undurable_;  // by stream
  // Guards the replacing of attempt_, against Cancel.
  std::mutex mutex_;
  std::unique_ptr<Rpc> attempt_;
  std::atomic<bool> cancelled_ = false;
};

Watch::Watch(std::unique_ptr<Call> call) : call_(std::move(call)) {}
Watch::Watch(Watch&&) noexcept = default;
Watch::~Watch() = default;

absl::StatusOr<v1::WatchAlarmsResponse> Watch::Next() { return call_->Next(); }
void Watch::Cancel() { call_->Cancel(); }

Watch Client::StartWatch(const std::string& stream, std::optional<uint64_t> after_revision) const {
  v1::WatchAlarmsRequest request;
  request.set_stream(stream);
  if (after_revision) request.set_after_revision(*after_revision);
  const auto streams = [&]() -> absl::StatusOr<std::vector<v1::StreamStatus>> {
    if (stream.empty()) return ListStreams();
    const absl::StatusOr<v1::StreamStatus> status = GetStatus(stream);
    if (!status.ok()) return status.status();
    return std::vector{*status};
  };
  return Watch(std::make_unique<Watch::Call>(connection_, std::move(request), streams()));
}

}  // namespace lockstep
