#include "service/cluster/inbox.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include <format>
#include <latch>
#include <map>
#include <utility>

#include "service/base/message.h"
#include "service/cluster/letter.h"
#include "service/store/jetstream/layout.h"

namespace lockstep {
namespace {

using std::chrono::milliseconds;

// Each waits for one stream at a time.
constexpr size_t kCarriers = 32;
constexpr size_t kMostLetters = 1024;
constexpr size_t kMostBytes = size_t{16} << 20;
constexpr milliseconds kPause{250};
constexpr milliseconds kLookEvery{1000};
constexpr size_t kMostNoteBytes = 400;
// Errors that a broken connection between workers may cause, but so may the message itself.
constexpr int kMostMishaps = 4;

// Those that have come, after a short wait for the first.
absl::StatusOr<std::vector<BrokerMessage>> Gather(const Broker::Reader& reader) {
  std::vector<BrokerMessage> letters;
  const auto end = Broker::Clock::now() + kPause;
  for (size_t bytes = 0;
       letters.size() < kMostLetters && bytes < kMostBytes && Broker::Clock::now() < end;) {
    absl::StatusOr<std::optional<BrokerMessage>> next =
        reader(letters.empty() ? kPause : milliseconds(1));
    if (!next.ok()) return next.status();
    std::optional<BrokerMessage>& letter = *next;
    if (!letter) break;
    bytes += letters.emplace_back(*std::move(letter)).data.size();
  }
  return letters;
}

std::string AsHeader(const std::string& text) {
  return absl::CEscape(text).substr(0, kMostNoteBytes);
}

}  // namespace

Inbox::Inbox(Api& api, Broker& broker, std::function<bool()> is_my_turn)
    : api_(api),
      broker_(broker),
      is_my_turn_(std::move(is_my_turn)),
      carriers_(kCarriers),
      thread_([this] { Run(); }) {}

Inbox::~Inbox() {
  stopping_ = true;
  thread_.join();
}

void Inbox::Run() {
  for (absl::Status failure; !stopping_; std::this_thread::sleep_for(kPause)) {
    if (!IsOn()) continue;
    const absl::StatusOr<Broker::Reader> reader = Open();
    if (std::exchange(failure, reader.status()) != reader.status() && !reader.ok())
      spdlog::warn("cannot read the input subjects: {}", std::string(failure.message()));
    if (reader.ok()) Follow(*reader);
  }
}

absl::StatusOr<Broker::Reader> Inbox::Open() {
  const absl::StatusOr<Broker::ShelfState> state = broker_.StateOf(kInboxShelf);
  if (!state.ok()) return state.status();
  if (std::exchange(writer_, state->id) != state->id) next_ = 1;
  return broker_.Follow(kInboxShelf, next_);
}

void Inbox::Follow(const Broker::Reader& reader) {
  bool was_behind = false;
  for (auto look_time = Broker::Clock::now() + kLookEvery; IsOn();) {
    const absl::StatusOr<std::vector<BrokerMessage>> letters = Gather(reader);
    if (!letters.ok() || !HandOverAll(*letters) || !RemoveAll(*letters)) return;
    if (!letters->empty()) {
      next_ = letters->back().sequence + 1;
      was_behind = false;
    }
    if (Broker::Clock::now() < look_time) continue;
    look_time = Broker::Clock::now() + kLookEvery;
    // A reader that stays silent while messages wait has lost its broker.
    const bool is_behind =
        broker_.StateOf(kInboxShelf).value_or(Broker::ShelfState{}).last_message != 0;
    if (std::exchange(was_behind, is_behind) && is_behind) return;
  }
}

template <typename Items, typename Work>
bool Inbox::ForAll(const Items& items, Work work) {
  std::latch done(std::ssize(items));
  std::atomic<bool> all = true;
  for (const auto& item : items) {
    carriers_.Post([&] {
      if (!work(item)) all = false;
      done.count_down();
    });
  }
  done.wait();
  return all;
}

// Each stream's in order, and the streams side by side.
bool Inbox::HandOverAll(const std::vector<BrokerMessage>& letters) {
  std::map<std::string, std::vector<const BrokerMessage*>> by_stream;
  for (const BrokerMessage& letter : letters) by_stream[AddresseeOf(letter)].push_back(&letter);
  return ForAll(by_stream, [&](const auto& entry) {
    return std::ranges::all_of(entry.second,
                               [&](const BrokerMessage* letter) { return Settle(*letter); });
  });
}

bool Inbox::RemoveAll(const std::vector<BrokerMessage>& letters) {
  return ForAll(letters, [&](const BrokerMessage& letter) {
    return broker_.Persevere([&] { return broker_.Remove(kInboxShelf, letter.sequence); }).ok();
  });
}

bool Inbox::Settle(const BrokerMessage& letter) {
  for (int mishaps = 0; IsOn(); std::this_thread::sleep_for(kPause)) {
    const absl::Status status = HandOver(api_, writer_, letter);
    if (status.ok()) {
      ++taken_;
      return true;
    }
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) continue;
    if ((absl::IsUnknown(status) || absl::IsInternal(status)) && ++mishaps < kMostMishaps) continue;
    const std::string reason(status.message());
    const Publication rejected{
        .subject = kRejectedSubject,
        .data = std::string_view(letter.data).substr(0, broker_.max_data_bytes()),
        .id = std::format("{:x}-{}", writer_, letter.sequence),
        .headers = {{"Lockstep-Subject", AsHeader(letter.subject)},
                    {"Lockstep-Reason", AsHeader(reason)}}};
    if (!broker_.Persevere([&] { return broker_.Publish(rejected); }).ok()) continue;
    ++rejected_;
    spdlog::warn("set aside a message to {}: {}", Excerpt(letter.subject), reason);
    return true;
  }
  return false;
}

}  // namespace lockstep
