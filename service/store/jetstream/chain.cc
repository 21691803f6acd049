#include "service/store/jetstream/chain.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <deque>
#include <format>
#include <sstream>

namespace lockstep::jetstream {
namespace {

constexpr size_t kFewChanges = 32;
// A base of this size costs about as much as one more message.
constexpr size_t kBytesPerMessage = 16 << 10;
// Larger parts are no faster, and hold up other streams' messages.
constexpr size_t kLargestPart = size_t{1} << 20;

// What a message says of itself.
struct Link {
  uint64_t previous = 0;
  size_t part = 0;
  size_t parts = 0;
  int kind = Chain::kChange;

  static std::optional<Link> Parse(const std::string& note) {
    Link link;
    if (std::istringstream(note) >> link.previous >> link.part >> link.parts >> link.kind)
      return link;
    return std::nullopt;
  }

  // The random end tells a writer's own message from a rival's.
  std::string Note() const {
    static const uint64_t kProcess = RandomId();
    static std::atomic<uint64_t> count = 0;
    return std::format("{} {} {} {} {:x}", previous, part, parts, kind, kProcess + ++count);
  }
};

}  // namespace

struct Chain::Part {
  Link link;
  std::string data;
};

bool Chain::wants_base() const { return changes_ >= kFewChanges + base_bytes_ / kBytesPerMessage; }

absl::Status Chain::FindHead() {
  const auto last =
      broker_->Retry([&] { return broker_->Last(location_.js_stream, location_.subject); });
  if (!last.ok() && !absl::IsNotFound(last.status())) return last.status();
  head_ = last.ok() ? last->sequence : 0;
  return absl::OkStatus();
}

// A former owner that is still writing may get in first.
absl::Status Chain::Claim() {
  absl::Status status;
  do {
    status = FindHead();
    if (status.ok()) status = Append("", kChange);
  } while (absl::IsAborted(status) && !broker_->has_given_up());
  return status;
}

absl::StatusOr<Chain::Part> Chain::Fetch(uint64_t sequence) {
  auto message = broker_->Retry([&] { return broker_->Get(location_.js_stream, sequence); });
  if (!message.ok() && !absl::IsNotFound(message.status())) return message.status();
  const bool is_ours = message.ok() && message->subject == location_.subject;
  const std::optional<Link> link = is_ours ? Link::Parse(message->note) : std::nullopt;
  if (link && link->previous < sequence) return Part{*link, std::move(message->data)};
  return absl::DataLossError(
      std::format("message {} of {} is missing", sequence, location_.js_stream));
}

absl::StatusOr<std::vector<std::string>> Chain::Read() {
  std::vector<std::string> commits;
  std::deque<std::string> parts;
  base_bytes_ = changes_ = 0;
  live_.clear();
  before_base_ = head_;
  for (bool at_base = false; before_base_ != 0 && !at_base;) {
    absl::StatusOr<Part> part = Fetch(before_base_);
    if (!part.ok()) return part.status();
    const Link& link = part->link;
    live_.push_back(std::exchange(before_base_, link.previous));
    // Parts with no last one are of a commit that its writer never finished.
    if (link.part + parts.size() + 1 == link.parts) parts.push_front(std::move(part->data));
    if (link.part != 0 || parts.empty()) continue;
    std::string commit = parts.size() == 1 ? std::move(parts[0]) : absl::StrJoin(parts, "");
    parts.clear();
    at_base = link.kind == kBase;
    at_base ? base_bytes_ = commit.size() : ++changes_;
    if (!commit.empty()) commits.push_back(std::move(commit));
  }
  std::ranges::reverse(commits);
  std::ranges::reverse(live_);
  return commits;
}

void Chain::FindObsolete() {
  obsolete_.clear();
  while (before_base_ != 0) {
    const absl::StatusOr<Part> part = Fetch(before_base_);
    if (!part.ok()) break;
    obsolete_.push_back(std::exchange(before_base_, part->link.previous));
  }
  std::ranges::reverse(obsolete_);
}

absl::Status Chain::Append(std::string_view commit, Kind kind) { return Write(commit, kind, true); }

absl::Status Chain::AppendUnfenced(std::string_view commit, Kind kind) {
  return Write(commit, kind, false);
}

absl::Status Chain::Write(std::string_view commit, Kind kind, bool fenced) {
  const size_t part_bytes = std::min(broker_->max_data_bytes(), kLargestPart);
  const size_t parts = std::max<size_t>((commit.size() + part_bytes - 1) / part_bytes, 1);
  // Most bases are one message, which can clear the way itself.
  const bool replaces = kind == kBase && fenced && parts == 1;
  const auto earlier = std::ssize(live_);
  for (size_t index = 0; index < parts; ++index) {
    const Publication part{.subject = location_.subject,
                           .data = commit.substr(index * part_bytes, part_bytes),
                           .note = Link{head_, index, parts, kind}.Note(),
                           .replaces = replaces};
    const absl::StatusOr<uint64_t> sequence =
        fenced ? PublishNext(part) : broker_->Retry([&] { return broker_->Publish(part); });
    if (!sequence.ok()) return sequence.status();
    head_ = *sequence;
    live_.push_back(head_);
  }
  ++changes_;
  if (kind == kBase) {
    obsolete_.insert(obsolete_.end(), live_.begin(), live_.begin() + earlier);
    live_.erase(live_.begin(), live_.begin() + earlier);
    if (replaces) obsolete_.clear();
    base_bytes_ = commit.size();
    changes_ = 0;
  }
  return absl::OkStatus();
}

// A try whose answer was lost may have been stored. It looks for it twice, since a new leader needs
// a moment to catch up, and replicas of 2.9.10 fall out of step over the duplicates that they drop.
absl::StatusOr<uint64_t> Chain::PublishNext(const Publication& part) {
  constexpr int kLooks = 2;
  bool in_doubt = false;
  int looks_left = 0;
  return broker_->Retry([&]() -> absl::StatusOr<uint64_t> {
    absl::StatusOr<uint64_t> sequence = absl::UnavailableError("JetStream does not answer");
    if (looks_left == 0) {
      sequence = broker_->PublishAfter(head_, part);
      in_doubt |= absl::IsUnavailable(sequence.status());
      if (absl::IsUnavailable(sequence.status())) looks_left = kLooks;
      if (!in_doubt || !absl::IsAborted(sequence.status())) return sequence;
    }
    const absl::StatusOr<BrokerMessage> last =
        broker_->Last(location_.js_stream, location_.subject);
    if (absl::IsUnavailable(last.status())) return last.status();
    looks_left = std::max(looks_left - 1, 0);
    return last.ok() && last->note == part.note ? last->sequence : sequence;
  });
}

// Oldest first, so that what a crash leaves can still be reached from the base.
Chain::Cleanup Chain::TakeCleanup() {
  if (obsolete_.empty()) return nullptr;
  return
      [broker = broker_, js_stream = location_.js_stream, obsolete = std::exchange(obsolete_, {})] {
        for (const uint64_t sequence : obsolete) {
          if (broker->has_given_up() ||
              !broker->Retry([&] { return broker->Remove(js_stream, sequence); }).ok())
            return;
        }
      };
}

absl::Status Chain::Remove() {
  return broker_->Retry([&] {
    const absl::StatusOr<uint64_t> last =
        broker_->Publish({.subject = location_.subject, .replaces = true});
    return last.ok() ? broker_->Remove(location_.js_stream, *last) : last.status();
  });
}

}  // namespace lockstep::jetstream
