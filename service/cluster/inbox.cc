#include "service/cluster/inbox.h"

#include <spdlog/spdlog.h>

#include <format>
#include <latch>
#include <map>
#include <utility>

#include "service/base/quoting.h"
#include "service/cluster/input_message.h"
#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

using std::chrono::milliseconds;

// Each waits for one stream at a time.
constexpr size_t kThreads = 32;
constexpr size_t kMostMessages = 1024;
constexpr size_t kMostBytes = size_t{16} << 20;
constexpr milliseconds kPause{250};
constexpr milliseconds kLookEvery{1000};
constexpr size_t kMostHeaderBytes = 400;
// Errors that a broken connection between workers may cause, but so may the message itself.
constexpr int kMostFailures = 4;

// Those that have come, after a short wait for the first.
absl::StatusOr<std::vector<jetstream::BrokerMessage>> Gather(
    const jetstream::Broker::Reader& reader) {
  std::vector<jetstream::BrokerMessage> messages;
  const auto end = jetstream::Broker::Clock::now() + kPause;
  for (size_t bytes = 0; messages.size() < kMostMessages && bytes < kMostBytes &&
                         jetstream::Broker::Clock::now() < end;) {
    absl::StatusOr<std::optional<jetstream::BrokerMessage>> next =
        reader(messages.empty() ? kPause : milliseconds(1));
    if (!next.ok()) return next.status();
    std::optional<jetstream::BrokerMessage>& message = *next;
    if (!message) break;
    bytes += messages.emplace_back(*std::move(message)).data.size();
  }
  return messages;
}

std::string AsHeader(const std::string& text) {
  return AsciiEscaped(text).substr(0, kMostHeaderBytes);
}

}  // namespace

Inbox::Inbox(Api& api, jetstream::Broker& broker, std::function<bool()> is_my_turn)
    : api_(api),
      broker_(broker),
      is_my_turn_(std::move(is_my_turn)),
      workers_(kThreads),
      thread_([this] { Run(); }) {}

Inbox::~Inbox() {
  stopping_ = true;
  thread_.join();
}

void Inbox::Run() {
  for (absl::Status failure; !stopping_; std::this_thread::sleep_for(kPause)) {
    if (!IsOn()) continue;
    const absl::StatusOr<jetstream::Broker::Reader> reader = Open();
    if (std::exchange(failure, reader.status()) != reader.status() && !reader.ok())
      spdlog::warn("cannot read the input subjects: {}", std::string(failure.message()));
    if (reader.ok()) Follow(*reader);
  }
}

absl::StatusOr<jetstream::Broker::Reader> Inbox::Open() {
  const absl::StatusOr<jetstream::Broker::StreamInfo> state =
      broker_.InfoOf(jetstream::kInboxStream);
  if (!state.ok()) return state.status();
  if (std::exchange(writer_, state->id) != state->id) next_ = 1;
  return broker_.Follow(jetstream::kInboxStream, next_);
}

void Inbox::Follow(const jetstream::Broker::Reader& reader) {
  bool was_behind = false;
  for (auto look_time = jetstream::Broker::Clock::now() + kLookEvery; IsOn();) {
    const absl::StatusOr<std::vector<jetstream::BrokerMessage>> messages = Gather(reader);
    if (!messages.ok() || !ApplyAll(*messages) || !RemoveAll(*messages)) return;
    if (!messages->empty()) {
      next_ = messages->back().sequence + 1;
      was_behind = false;
    }
    if (jetstream::Broker::Clock::now() < look_time) continue;
    look_time = jetstream::Broker::Clock::now() + kLookEvery;
    // A reader that stays silent while messages wait has lost its broker.
    const bool is_behind = broker_.InfoOf(jetstream::kInboxStream)
                               .value_or(jetstream::Broker::StreamInfo{})
                               .last_message != 0;
    if (std::exchange(was_behind, is_behind) && is_behind) return;
  }
}

template <typename Items, typename Work>
bool Inbox::ForAll(const Items& items, Work work) {
  std::latch done(std::ssize(items));
  std::atomic<bool> all = true;
  for (const auto& item : items) {
    workers_.Post([&] {
      if (!work(item)) all = false;
      done.count_down();
    });
  }
  done.wait();
  return all;
}

// Each stream's in order, and the streams side by side.
bool Inbox::ApplyAll(const std::vector<jetstream::BrokerMessage>& messages) {
  std::map<std::string, std::vector<const jetstream::BrokerMessage*>> by_stream;
  for (const jetstream::BrokerMessage& message : messages)
    by_stream[StreamNameOf(message)].push_back(&message);
  return ForAll(by_stream, [&](const auto& entry) {
    return std::ranges::all_of(entry.second, [&](const jetstream::BrokerMessage* message) {
      return ApplyOrReject(*message);
    });
  });
}

bool Inbox::RemoveAll(const std::vector<jetstream::BrokerMessage>& messages) {
  return ForAll(messages, [&](const jetstream::BrokerMessage& message) {
    return broker_.Retry([&] { return broker_.Remove(jetstream::kInboxStream, message.sequence); })
        .ok();
  });
}

bool Inbox::ApplyOrReject(const jetstream::BrokerMessage& message) {
  for (int failures = 0; IsOn(); std::this_thread::sleep_for(kPause)) {
    const absl::Status status = ApplyMessage(api_, writer_, message);
    if (status.ok()) {
      ++taken_;
      return true;
    }
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) continue;
    if ((absl::IsUnknown(status) || absl::IsInternal(status)) && ++failures < kMostFailures)
      continue;
    const std::string reason(status.message());
    const jetstream::Publication rejected{
        .subject = jetstream::kRejectedSubject,
        .data = std::string_view(message.data).substr(0, broker_.max_data_bytes()),
        .id = std::format("{:x}-{}", writer_, message.sequence),
        .headers = {{"Lockstep-Subject", AsHeader(message.subject)},
                    {"Lockstep-Reason", AsHeader(reason)}}};
    if (!broker_.Retry([&] { return broker_.Publish(rejected); }).ok()) continue;
    ++rejected_;
    spdlog::warn("set aside a message to {}: {}", Excerpt(message.subject), reason);
    return true;
  }
  return false;
}

}  // namespace lockstep
