// One WatchAlarms call. It notes only which revisions it owes, and fetches each event from the
// history when the client is ready for it, so a stalled watcher holds one event and delays nobody.
#include <fmt/core.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "service/monitor/refusal.h"
#include "service/server/calls.h"

namespace lockstep {
namespace {

class WatchCall final : public WatchReactor,
                        public Listener,
                        public std::enable_shared_from_this<WatchCall> {
 public:
  WatchCall(Workers& workers, v1::WatchAlarmsRequest request)
      : workers_(workers), request_(std::move(request)) {}

  void Start(Registry& registry) {
    self_ = shared_from_this();
    registry.ListenForShutdown(self_);
    if (request_.stream().empty()) {
      if (request_.has_after_revision()) {
        return Finish(ToGrpc(Invalid("after_revision needs a stream")));
      }
      registry.ListenToEveryStream(self_);
      return Open();
    }
    const auto stream = registry.Find(request_.stream());
    if (!stream.ok()) return Finish(ToGrpc(stream.status()));
    (*stream)->Post([self = self_](Stream& stream) { self->Attach(stream); });
  }

  void OnEvents(Stream& stream, uint64_t first, uint64_t last) override {
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    owed_.try_emplace(stream.shared_from_this(), Revisions{first, last}).first->second.last = last;
    if (std::exchange(busy_, true)) return;
    workers_.Post([self = shared_from_this()] { self->Continue(); });
  }

  void OnDeleted(Stream& stream) override {
    std::unique_lock lock(mutex_);
    owed_.erase(stream.shared_from_this());
    lock.unlock();
    if (!request_.stream().empty()) End(stream.DeletedError());
  }

  void OnShutdown() override { End(ShutdownError()); }
  void OnCancel() override { End(absl::CancelledError()); }
  void OnSendInitialMetadataDone(bool /*ok*/) override { Continue(); }
  void OnWriteDone(bool ok) override { ok ? Continue() : Finish(grpc::Status::CANCELLED); }
  void OnDone() override { self_.reset(); }

 private:
  struct Revisions {
    uint64_t next;
    uint64_t last;
  };

  // On the strand, so that no event falls between the past ones and the new ones.
  void Attach(Stream& stream) {
    const uint64_t latest = stream.history().revision();
    const uint64_t after = request_.has_after_revision() ? request_.after_revision() : latest;
    if (after > latest) {
      End(absl::OutOfRangeError(fmt::format(
          "stream {} has not reached revision {}: its latest is {}; was it created again?",
          Quoted(stream.name()), after, latest)));
    } else if (after < latest) {
      OnEvents(stream, after + 1, latest);
    }
    stream.AddListener(shared_from_this());
    Open();
  }

  // Tells the client that the watch is in place.
  void Open() { StartSendInitialMetadata(); }

  // The events already owed are sent first.
  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    if (!ending_) ending_ = status;
    if (std::exchange(busy_, true)) return;
    lock.unlock();
    Continue();
  }

  // Writes the next event, finishes or goes idle. Only the thread that holds busy_ calls it.
  void Continue() {
    std::unique_lock lock(mutex_);
    if (owed_.empty()) {
      busy_ = ending_.has_value();
      if (ending_) Finish(ToGrpc(*ending_));
      return;
    }
    // Streams take turns.
    auto turn = owed_.upper_bound(last_served_);
    if (turn == owed_.end()) turn = owed_.begin();
    const std::shared_ptr<Stream> stream = turn->first;
    const uint64_t revision = turn->second.next++;
    if (revision == turn->second.last) owed_.erase(turn);
    last_served_ = stream;
    lock.unlock();

    auto event = stream->history().Event(revision);
    if (!event.ok()) {
      return Finish({grpc::StatusCode::OUT_OF_RANGE,
                     fmt::format("the watch fell behind stream {}: {}", Quoted(stream->name()),
                                 std::string(event.status().message()))});
    }
    response_.set_stream(stream->name());
    *response_.mutable_event() = *std::move(event);
    StartWrite(&response_);
  }

  Workers& workers_;
  const v1::WatchAlarmsRequest request_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<WatchCall> self_;
  v1::WatchAlarmsResponse response_;

  std::mutex mutex_;
  std::map<std::shared_ptr<Stream>, Revisions, std::owner_less<>> owed_;
  std::weak_ptr<Stream> last_served_;
  // Whether the call is opening, writing or finished. Otherwise it is idle, and news must wake it.
  bool busy_ = true;
  // The status to finish with, once it is known.
  std::optional<absl::Status> ending_;
};

}  // namespace

WatchReactor* StartWatch(Registry& registry, Workers& workers,
                         const v1::WatchAlarmsRequest& request) {
  const auto call = std::make_shared<WatchCall>(workers, request);
  call->Start(registry);
  return call.get();
}

}  // namespace lockstep
