// One Backup call: it has the store make a copy, and sends that a part at a time.
#include <format>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/rpc/status.h"
#include "service/server/ask.h"
#include "service/server/grpc/calls.h"

namespace lockstep {
namespace {

constexpr size_t kPartBytes = size_t{1} << 20;

absl::Status CheckWhole(const std::set<std::string>& damaged) {
  if (damaged.empty()) return absl::OkStatus();
  return absl::DataLossError(std::format("the backup lacks {}: {}",
                                         Counted(damaged.size(), "damaged stream"),
                                         QuoteSome(std::vector(damaged.begin(), damaged.end()))));
}

class BackupCall final : public Reactor {
 public:
  BackupCall(Api& api, Caller caller, Permit permit)
      : api_(api),
        caller_(std::move(caller)),
        permit_(std::move(permit)),
        unflushed_(api.registry().List(caller_->streams(), "", SIZE_MAX)) {
    FlushNext();
  }

  void OnWriteDone(bool ok) override {
    if (!ok) return Close(absl::CancelledError());
    api_.side_workers().Post([this] { SendNext(); });
  }

  void OnDone() override { delete this; }

 private:
  // Streams without a log are stored first, one at a time to spare the memory.
  void FlushNext() {
    if (unflushed_.empty()) {
      return api_.side_workers().Post([this] {
        copy_ = api_.store().Backup();
        if (copy_.ok()) AddKnownDamage(copy_->damaged);
        SendNext();
      });
    }
    const std::shared_ptr<Stream> next = std::move(unflushed_.back());
    unflushed_.pop_back();
    next->Post([this](Stream& stream) {
      stream.WhenSettled([this](const absl::Status&) { FlushNext(); }, true);
    });
  }

  // A stream whose records are all there may still have failed to come back from them.
  void AddKnownDamage(std::set<std::string>& damaged) const {
    v1::ListStreamsRequest request;
    request.set_brief(true);
    do {
      const auto listing = Ask<v1::ListStreamsResponse>(api_, caller_, "ListStreams", request)
                               .value_or(v1::ListStreamsResponse());
      for (const v1::StreamStatus& stream : listing.streams()) {
        if (stream.state() == v1::STATE_DAMAGED) damaged.insert(stream.name());
      }
      request.set_page_token(listing.next_page_token());
    } while (!request.page_token().empty());
  }

  void SendNext() {
    absl::Status status = caller_->CheckStream("");
    status.Update(copy_.status());
    if (!status.ok()) return Close(status);
    v1::BackupPart part;
    part.mutable_data()->resize(kPartBytes);
    const absl::StatusOr<size_t> count = copy_->database.ReadSome(*part.mutable_data());
    if (count.value_or(0) == 0)
      return Close(count.ok() ? CheckWhole(copy_->damaged) : count.status());
    part.mutable_data()->resize(*count);
    message_ = Encode(part);
    StartWrite(&message_);
  }

  void Close(const absl::Status& status) {
    permit_.reset();
    Finish(ToGrpc(status));
  }

  Api& api_;
  const Caller caller_;
  Permit permit_;
  std::vector<std::shared_ptr<Stream>> unflushed_;
  absl::StatusOr<StoreCopy> copy_;
  grpc::ByteBuffer message_;
};

}  // namespace

Reactor* StartBackup(Api& api, Caller caller) {
  absl::StatusOr<Permit> permit = api.limiter().backups().Take();
  if (!permit.ok()) return Refuse(permit.status());
  return new BackupCall(api, std::move(caller), *std::move(permit));
}

}  // namespace lockstep
