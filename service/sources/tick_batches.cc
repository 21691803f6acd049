#include "service/sources/tick_batches.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <format>
#include <numeric>

#include "service/base/errors.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

// An older value is part of a backlog, and other senders may have one too.
constexpr Duration kOldestLive = 5s;

}  // namespace

TickBatches::TickBatches(const Declaration& declaration, Duration interval, bool may_lag)
    : declaration_(declaration), interval_(interval), may_lag_(may_lag) {}

TickBatches::Column TickBatches::AddColumn(const Labels& labels) {
  v1::PushRequest* push = pushes_.empty() ? nullptr : &pushes_.begin()->second;
  if (push == nullptr || declaration_.is_fleet()) {
    const std::string stream = StreamOf(declaration_, labels);
    push = &pushes_[stream];
    push->set_stream(stream);
    // The sender forgets what is acknowledged, even for a stream without a log.
    push->set_sync(true);
  }
  v1::Batch& batch = *push->mutable_batch();
  if (may_lag_) batch.set_may_lag(true);
  batch.add_columns();
  return {&batch, static_cast<uint32_t>(batch.columns_size() - 1)};
}

void TickBatches::AddTick(Column column, Time time, double value) {
  if (time < Time() || CheckTime(time, std::nullopt, now_) != TimeFault::kNone) {
    ++mistimed_;
    return;
  }
  if (time < now_ - kOldestLive) column.batch->set_may_lag(true);
  v1::PackedTicks& ticks = *column.batch->mutable_packed_ticks();
  ticks.add_columns(column.index);
  ticks.add_times(ToNanos(time));
  ticks.add_values(value);
}

absl::Status TickBatches::Send(SourceHost& host) const {
  for (const auto& [stream, push] : pushes_) {
    if (!push.batch().has_packed_ticks()) continue;
    absl::Status status = host.Persist([&] { return Push(host, push); });
    if (MayPass(status) || absl::IsPermissionDenied(status)) return status;
    // One stream that is damaged, say, must not hold up the rest of its fleet.
    if (!status.ok())
      host.LeftOut(std::string(ErrorAt("stream " + Quoted(stream), status).message()));
  }
  if (mistimed_ > 0)
    host.LeftOut(std::format("dropped {} from before 1970 or more than a day in the future",
                             Counted(mistimed_, "value")));
  return absl::OkStatus();
}

absl::Status TickBatches::Push(SourceHost& host, const v1::PushRequest& push) const {
  absl::StatusOr<v1::Ack> ack = host.Push(push);
  if (absl::IsNotFound(ack.status())) {
    if (absl::Status status = Create(host, push); !status.ok()) return status;
    ack = host.Push(push);
  }
  if (absl::IsResourceExhausted(ack.status())) {
    const auto [first, last] = std::ranges::minmax(push.batch().packed_ticks().times());
    if (first < last) return PushInHalves(host, push, std::midpoint(first, last));
  }
  if (!ack.ok()) return ack.status();
  host.TellLosses(push, *ack);
  host.Stored(FromNanos(std::ranges::max(push.batch().packed_ticks().times())));
  return absl::OkStatus();
}

// A backlog may span more intervals than can wait at once.
absl::Status TickBatches::PushInHalves(SourceHost& host, const v1::PushRequest& push,
                                       int64_t middle) const {
  const v1::PackedTicks& ticks = push.batch().packed_ticks();

  for (const bool later : {false, true}) {
    v1::PushRequest half = push;
    v1::PackedTicks& kept = *half.mutable_batch()->mutable_packed_ticks() = {};
    for (int i = 0; i < ticks.values_size(); ++i) {
      if ((ticks.times(i) > middle) != later) continue;
      kept.add_columns(ticks.columns(i));
      kept.add_times(ticks.times(i));
      kept.add_values(ticks.values(i));
    }
    if (absl::Status status = Push(host, half); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status TickBatches::Create(SourceHost& host, const v1::PushRequest& push) const {
  v1::CreateStreamRequest request = declaration_.stream;
  request.set_stream(push.stream());
  if (!request.feed().has_interval()) {
    *request.mutable_feed()->mutable_interval() =
        google::protobuf::util::TimeUtil::NanosecondsToDuration(interval_.count());
  }
  // The push adds the others, as far as the limits allow.
  request.mutable_config()->clear_channels();
  *request.mutable_config()->add_channels() =
      push.batch().columns(static_cast<int>(push.batch().packed_ticks().columns(0)));
  const absl::Status status = host.CreateStream(request);
  if (absl::IsAlreadyExists(status)) return absl::OkStatus();
  // A fleet that has reached a limit must go on feeding the streams that it has.
  const bool is_limit =
      absl::IsResourceExhausted(status) && declaration_.is_fleet() && host.TakesWrites();
  return is_limit ? absl::OutOfRangeError(status.message()) : status;
}

}  // namespace lockstep
