#include "service/server/cluster/letter.h"

#include <absl/strings/numbers.h>

#include "service/ingest/endpoint.h"
#include "service/ingest/message.h"
#include "service/monitor/timeline.h"
#include "service/server/ask.h"
#include "service/server/upload.h"
#include "service/store/jetstream/layout.h"

namespace lockstep {
namespace {

absl::Status ReadTick(const BrokerMessage& letter, v1::Tick& tick) {
  double value = 0;
  if (!absl::SimpleAtod(letter.data, &value))
    return Invalid("{} is not a number", Excerpt(letter.data));
  const std::string channel = UrlDecoded(letter.subject.substr(letter.subject.rfind('.') + 1));
  if (!IsUtf8(channel)) return Invalid("the channel's name is not UTF-8");
  tick.set_channel(channel);
  tick.set_value(value);
  *tick.mutable_time() = ToTimestamp(letter.time);
  return absl::OkStatus();
}

}  // namespace

std::string AddresseeOf(const BrokerMessage& letter) {
  const std::string& subject = letter.subject;
  // Each prefix has two parts.
  const size_t begin = subject.find('.', subject.find('.') + 1) + 1;
  const size_t end =
      subject.starts_with(kValuePrefix) ? std::max(subject.rfind('.'), begin) : subject.size();
  return UrlDecoded(subject.substr(begin, end - begin));
}

absl::Status HandOver(Api& api, uint64_t writer, const BrokerMessage& letter) {
  const std::string stream = AddresseeOf(letter);
  if (!IsUtf8(stream)) return Invalid("the stream's name is not UTF-8");
  if (stream.empty()) return Invalid("a value's subject is {}STREAM.CHANNEL", kValuePrefix);
  auto push = About<v1::PushRequest>(stream);
  push.set_writer(writer);
  push.set_number(letter.sequence);
  push.set_skips_numbers(true);
  if (letter.subject.starts_with(kRowsPrefix))
    return Upload(api, OwnCaller(), {{"stream", stream}}, letter.data, push).status();

  absl::Status status;
  if (letter.subject.starts_with(kValuePrefix)) {
    status = ReadTick(letter, *push.mutable_batch()->add_ticks());
  } else if (!push.mutable_batch()->ParseFromString(letter.data)) {
    status = Invalid("it is not a lockstep.v1.Batch");
  } else if (!push.batch().has_packed() && push.batch().rows().empty() &&
             push.batch().ticks().empty()) {
    status = Invalid("the batch has no rows or ticks");
  }
  return status.ok() ? Ask<v1::Ack>(api, OwnCaller(), "Push", push).status() : status;
}

}  // namespace lockstep
