#include "service/cluster/input_message.h"

#include <absl/strings/numbers.h>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/net/url.h"
#include "service/server/ask.h"
#include "service/server/upload.h"
#include "service/sources/host.h"
#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

// Streams have stored their writers' numbers, so this cannot change.
constexpr uint64_t kNumberOffset = 1;

absl::Status ReadTick(const jetstream::BrokerMessage& message, v1::Tick& tick) {
  double value = 0;
  if (!absl::SimpleAtod(message.data, &value))
    return Invalid("{} is not a number", Excerpt(message.data));
  const std::string channel = UrlDecoded(message.subject.substr(message.subject.rfind('.') + 1));
  if (!IsUtf8(channel)) return Invalid("the channel's name is not UTF-8");
  tick.set_channel(channel);
  tick.set_value(value);
  *tick.mutable_time() = ToTimestamp(message.time);
  return absl::OkStatus();
}

}  // namespace

std::string StreamNameOf(const jetstream::BrokerMessage& message) {
  const std::string& subject = message.subject;
  // Each prefix has two parts.
  const size_t begin = subject.find('.', subject.find('.') + 1) + 1;
  const size_t end = subject.starts_with(jetstream::kValuePrefix)
                         ? std::max(subject.rfind('.'), begin)
                         : subject.size();
  return UrlDecoded(subject.substr(begin, end - begin));
}

absl::Status ApplyMessage(Api& api, uint64_t writer, const jetstream::BrokerMessage& message) {
  const std::string stream = StreamNameOf(message);
  if (!IsUtf8(stream)) return Invalid("the stream's name is not UTF-8");
  if (stream.empty())
    return Invalid("a value's subject is {}STREAM.CHANNEL", jetstream::kValuePrefix);
  const WriterSequence sequence{writer, kNumberOffset + message.sequence};
  if (message.subject.starts_with(jetstream::kRowsPrefix))
    return Upload(api, OwnCaller(), {{"stream", stream}}, message.data, sequence).status();

  v1::PushRequest push = sequence.Request(stream);
  absl::Status status;
  if (message.subject.starts_with(jetstream::kValuePrefix)) {
    status = ReadTick(message, *push.mutable_batch()->add_ticks());
  } else if (!push.mutable_batch()->ParseFromString(message.data)) {
    status = Invalid("it is not a lockstep.v1.Batch");
  } else if (!push.batch().has_packed() && push.batch().rows().empty() &&
             CountTicks(push.batch()) == 0) {
    status = Invalid("the batch has no rows or ticks");
  }
  const auto ack = status.ok() ? Ask<v1::Ack>(api, OwnCaller(), "Push", push) : status;
  return ack.ok() ? CheckNoneDropped(push, *ack) : ack.status();
}

}  // namespace lockstep
