// One WatchAlarms call. It notes only which revisions it owes, and fetches each event from the
// history when the client is ready for it, so a stalled watcher holds one event and delays nobody.

#include <algorithm>
#include <format>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/rpc/status.h"
#include "service/server/grpc/calls.h"

namespace lockstep {
namespace {

class WatchCall final : public Reactor,
                        public Listener,
                        public std::enable_shared_from_this<WatchCall> {
 public:
  WatchCall(Api& api, Caller caller, Permit permit)
      : api_(api), caller_(std::move(caller)), permit_(std::move(permit)) {}

  void Start() {
    self_ = shared_from_this();
    StartRead(&message_);
  }

  void OnReadDone(bool /*ok*/) override {
    if (absl::Status status = Begin(); !status.ok()) Close(status);
  }

  void OnEvents(Stream& stream, uint64_t first, uint64_t last) override {
    if (!caller_->streams().Matches(stream.name())) return;
    std::unique_lock lock(mutex_);
    if (unattached_.erase(stream.shared_from_this()) > 0)
      first = std::min(Position(stream) + 1, first);
    if (final_status_ || first > last) return;
    owed_.try_emplace(stream.shared_from_this(), Revisions{first, last}).first->second.last = last;
    if (std::exchange(busy_, true)) return;
    lock.unlock();
    Continue();
  }

  void OnDeleted(Stream& stream) override {
    std::unique_lock lock(mutex_);
    owed_.erase(stream.shared_from_this());
    lock.unlock();
    if (!request_.stream().empty()) End(stream.DeletedError());
  }

  void OnReleased(Stream& /*stream*/) override { End(MovedError()); }
  void OnPartitionsChanged() override { End(MovedError()); }

  uint64_t Backlog() override {
    const std::lock_guard lock(mutex_);
    uint64_t events = 0;
    for (const auto& [stream, revisions] : owed_) events += revisions.last + 1 - revisions.next;
    return events;
  }

  void OnShutdown() override { End(ShutdownError()); }
  void OnCancel() override { End(absl::CancelledError()); }
  void OnSendInitialMetadataDone(bool /*ok*/) override { Continue(); }
  void OnWriteDone(bool ok) override { ok ? Continue() : Close(absl::CancelledError()); }
  void OnDone() override { self_.reset(); }

 private:
  struct Revisions {
    uint64_t next;
    uint64_t last;
  };

  absl::Status Begin() {
    if (absl::Status status = Decode(message_, request_); !status.ok()) return status;
    if (request_.has_after_revision() && (request_.stream().empty() || request_.has_resume())) {
      return Invalid("after_revision needs a stream, and no `resume`");
    }
    api_.registry().ListenForShutdown(self_);
    if (request_.stream().empty()) {
      WatchEveryStream();
      return absl::OkStatus();
    }
    if (absl::Status status = caller_->CheckStream(request_.stream()); !status.ok()) return status;
    const auto stream = api_.registry().Find(request_.stream());
    if (stream.ok()) (*stream)->Post([self = self_](Stream& stream) { self->Attach(stream); });
    return stream.status();
  }

  void WatchEveryStream() {
    // News waits for the lock, and so finds its stream among the unattached.
    std::unique_lock lock(mutex_);
    api_.registry().ListenToEveryStream(self_);
    if (request_.has_resume()) {
      for (const auto& listed : api_.registry().List(caller_->streams(), "", SIZE_MAX)) {
        unattached_.insert(listed);
        listed->Post([self = self_](Stream& stream) {
          if (stream.CheckUsable().ok())
            self->OnEvents(stream, stream.published() + 1, stream.published());
        });
      }
    }
    lock.unlock();
    Open();
  }

  // After a crash, a stream without a log may be behind it.
  uint64_t Position(const Stream& stream) const {
    const auto& revisions = request_.resume().revisions();
    const auto found = revisions.find(stream.state().id());
    return found == revisions.end() ? 0 : std::min(found->second, stream.published());
  }

  // On the strand, so that no event falls between the past ones and the new ones.
  void Attach(Stream& stream) {
    if (absl::Status status = stream.CheckUsable(); !status.ok()) return Close(status);
    const uint64_t latest = stream.published();
    uint64_t after = request_.has_resume() ? Position(stream) : latest;
    if (request_.has_after_revision()) after = request_.after_revision();
    if (after > latest) {
      End(absl::OutOfRangeError(std::format(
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

  void Close(const absl::Status& status) {
    permit_.reset();
    Finish(ToGrpc(status));
  }

  // The events already owed are sent first.
  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    if (!final_status_) final_status_ = status;
    if (std::exchange(busy_, true)) return;
    lock.unlock();
    Continue();
  }

  // Writes the next event, finishes or goes idle. Only the thread that holds busy_ calls it.
  void Continue() {
    std::unique_lock lock(mutex_);
    if (owed_.empty()) {
      busy_ = final_status_.has_value();
      if (final_status_) Close(*final_status_);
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

    if (absl::Status status = caller_->CheckStream(stream->name()); !status.ok())
      return Close(status);
    auto event = stream->state().pager().history().Event(revision);
    if (!event.ok()) {
      return Close(
          ErrorAt("the watch fell behind stream " + Quoted(stream->name()), event.status()));
    }
    v1::WatchAlarmsResponse response;
    response.set_stream(stream->name());
    response.set_stream_id(stream->state().id());
    response.set_durable_revision(std::min(revision, stream->durable_revision()));
    *response.mutable_event() = *std::move(event);
    message_ = Encode(response);
    StartWrite(&message_);
  }

  Api& api_;
  const Caller caller_;
  Permit permit_;
  // Keeps the call alive until gRPC is done with it.
  std::shared_ptr<WatchCall> self_;
  grpc::ByteBuffer message_;
  v1::WatchAlarmsRequest request_;

  // Guards the members below.
  std::mutex mutex_;
  std::map<std::shared_ptr<Stream>, Revisions, std::owner_less<>> owed_;
  std::weak_ptr<Stream> last_served_;
  // The streams whose past events are still to be looked at.
  std::set<std::weak_ptr<Stream>, std::owner_less<>> unattached_;
  // Whether the call is opening, writing or finished. Otherwise it is idle, and news must wake it.
  bool busy_ = true;
  // The status to finish with, once it is known.
  std::optional<absl::Status> final_status_;
};

}  // namespace

Reactor* StartWatch(Api& api, Caller caller, grpc::CallbackServerContext& context) {
  absl::StatusOr<Permit> permit = api.limiter().watchers().Take();
  if (!permit.ok()) return Refuse(permit.status());
  context.AddInitialMetadata(kWatchingHeader, "yes");
  const auto call = std::make_shared<WatchCall>(api, std::move(caller), *std::move(permit));
  call->Start();
  return call.get();
}

}  // namespace lockstep
