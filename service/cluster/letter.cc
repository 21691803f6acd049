#include "service/cluster/letter.h"

#include <absl/strings/numbers.h>

#include "service/base/endpoint.h"
#include "service/base/message.h"
#include "service/base/time.h"
#include "service/server/ask.h"
#include "service/server/upload.h"
#include "service/store/jetstream/layout.h"

namespace lockstep {
namespace {

// No message has this number, so a push with it only asks how far the writer has come.
constexpr uint64_t kQueryNumber = 1;

absl::Status HandOverTable(Api& api, const std::string& stream, const Postmark& postmark,
                           const std::string& table) {
  absl::Status status = Upload(api, OwnCaller(), {{"stream", stream}}, table, postmark).status();
  if (!absl::IsOutOfRange(status)) return status;
  // Its rows are also old if it has been handed over before.
  const auto ack = Ask<v1::Ack>(api, OwnCaller(), "Push",
                                Postmark{postmark.writer, kQueryNumber}.Request(stream));
  return ack.ok() && ack->batches() < postmark.number ? status : ack.status();
}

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
  const Postmark postmark{writer, kQueryNumber + letter.sequence};
  if (letter.subject.starts_with(kRowsPrefix))
    return HandOverTable(api, stream, postmark, letter.data);

  v1::PushRequest push = postmark.Request(stream);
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
