// One call with one answer, on its way to other workers.

#include <algorithm>
#include <chrono>
#include <utility>

#include "service/base/time.h"
#include "service/cluster/relay.h"
#include "service/rpc/status.h"
#include "service/server/listing.h"

namespace lockstep {
namespace {

// Long enough for a lease to end or brokers to elect, and for the streams to be read.
constexpr Duration kLongestHold = 20s;
constexpr Duration kTryEvery = 40ms;
constexpr std::chrono::seconds kLongestAnswer{60};

class RelayedCall final : public std::enable_shared_from_this<RelayedCall> {
 public:
  RelayedCall(Api& api, const Peers& peers, const Method& method, std::shared_ptr<Call> call,
              std::shared_ptr<void> keep)
      : keep_(std::move(keep)),
        peers_(peers),
        method_(method),
        call_(std::move(call)),
        timer_(api.workers()) {}

  void Try() {
    const absl::StatusOr<Peers::Route> route = peers_.RouteTo(StreamOf(*call_->request));
    if (absl::IsUnavailable(route.status())) return call_->Reply(route.status());
    if (!route.ok()) return Hold(route.status());
    if (std::ranges::count(route->peers, false, &Peer::IsConnected) > 0)
      return Hold(absl::AbortedError("the worker that owns the stream cannot be reached"));
    const auto answers = std::make_shared<std::vector<Answer>>(route->peers.size());
    const auto pending = std::make_shared<std::atomic<size_t>>(answers->size());
    for (size_t i = 0; i < answers->size(); ++i) {
      Answer& answer = (*answers)[i];
      answer.context = route->peers[i]->NewContext({call_->caller, route->owners_version});
      answer.context->set_deadline(std::chrono::system_clock::now() + kLongestAnswer);
      route->peers[i]->stub().UnaryCall(
          answer.context.get(), PathOf(method_), {}, &request_, &answer.response,
          [self = shared_from_this(), answers, pending, &answer](const grpc::Status& status) {
            answer.status = FromGrpc(status);
            if (--*pending == 0) self->Conclude(*answers);
          });
    }
  }

 private:
  struct Answer {
    std::shared_ptr<grpc::ClientContext> context;
    grpc::ByteBuffer response;
    absl::Status status;
  };

  // A change is tried again only if it is known not to have been made.
  void Conclude(std::vector<Answer>& answers) {
    absl::Status status;
    for (const Answer& answer : answers) status.Update(answer.status);
    const bool reads = method_.options().GetExtension(v1::role) == v1::ROLE_READ;
    if (absl::IsAborted(status) || (reads && absl::IsUnavailable(ForClient(status))))
      return Hold(status);
    const std::unique_ptr<Message> response = NewResponse(method_);
    for (Answer& answer : answers) {
      const std::unique_ptr<Message> part = NewResponse(method_);
      if (status.ok()) status = Decode(answer.response, *part);
      response->MergeFrom(*part);
    }
    if (auto* list = dynamic_cast<v1::ListStreamsResponse*>(response.get()))
      TrimListing(static_cast<const v1::ListStreamsRequest&>(*call_->request), *list);
    call_->Reply(ForClient(status), response.get());
  }

  void Hold(const absl::Status& reason) {
    const Time now = Now();
    if (now >= give_up_ || call_->is_cancelled()) return call_->Reply(ForClient(reason));
    timer_.Set(now + kTryEvery, [self = shared_from_this()] { self->Try(); });
  }

  const std::shared_ptr<void> keep_;
  const Peers& peers_;
  const Method& method_;
  const std::shared_ptr<Call> call_;
  const grpc::ByteBuffer request_ = Encode(*call_->request);
  const Time give_up_ = Now() + kLongestHold;
  Timer timer_;
};

}  // namespace

void RelayCall(Api& api, const Peers& peers, const Method& method, std::shared_ptr<Call> call,
               std::shared_ptr<void> keep) {
  std::make_shared<RelayedCall>(api, peers, method, std::move(call), std::move(keep))->Try();
}

}  // namespace lockstep
