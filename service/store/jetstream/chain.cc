#include "service/store/jetstream/chain.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <sstream>

namespace lockstep {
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
    return fmt::format("{} {} {} {} {:x}", previous, part, parts, kind, kProcess + ++count);
  }
};

}  // namespace

bool Chain::wants_base() const { return changes_ >= kFewChanges + base_bytes_ / kBytesPerMessage; }

absl::Status Chain::FindHead() {
  const auto last = broker_->Persevere([&] { return broker_->Last(place_.shelf, place_.subject); });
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

absl::StatusOr<std::vector<std::string>> Chain::Read() {
  std::vector<std::string> commits;
  std::deque<std::string> parts;
  base_ = base_bytes_ = changes_ = 0;
  for (uint64_t next = head_; next != 0 && base_ == 0;) {
    auto message = broker_->Persevere([&] { return broker_->Get(place_.shelf, next); });
    if (!message.ok() && !absl::IsNotFound(message.status())) return message.status();
    const std::optional<Link> link = message.ok() && message->subject == place_.subject
                                         ? Link::Parse(message->note)
                                         : std::nullopt;
    if (!link || link->previous >= next)
      return absl::DataLossError(fmt::format("message {} of {} is missing", next, place_.shelf));
    // Parts with no last one are of a commit that its writer never finished.
    if (link->part + parts.size() + 1 == link->parts) parts.push_front(std::move(message->data));
    if (link->part == 0 && !parts.empty()) {
      std::string commit = parts.size() == 1 ? std::move(parts[0]) : absl::StrJoin(parts, "");
      parts.clear();
      if (link->kind == kBase) {
        base_ = next;
        base_bytes_ = commit.size();
      } else {
        ++changes_;
      }
      if (!commit.empty()) commits.push_back(std::move(commit));
    }
    next = link->previous;
  }
  std::ranges::reverse(commits);
  return commits;
}

absl::Status Chain::Append(std::string_view commit, Kind kind) { return Write(commit, kind, true); }

absl::Status Chain::AppendUnfenced(std::string_view commit, Kind kind) {
  return Write(commit, kind, false);
}

absl::Status Chain::Write(std::string_view commit, Kind kind, bool fenced) {
  const size_t part_bytes = std::min(broker_->max_data_bytes(), kLargestPart);
  const size_t parts = std::max<size_t>((commit.size() + part_bytes - 1) / part_bytes, 1);
  uint64_t first = 0;
  for (size_t index = 0; index < parts; ++index) {
    const Publication part{place_.subject, commit.substr(index * part_bytes, part_bytes),
                           Link{head_, index, parts, kind}.Note()};
    const absl::StatusOr<uint64_t> sequence =
        fenced ? PublishNext(part) : broker_->Persevere([&] { return broker_->Publish(part); });
    if (!sequence.ok()) return sequence.status();
    head_ = *sequence;
    if (index == 0) first = head_;
  }
  ++changes_;
  if (kind == kBase) {
    base_ = first;
    base_bytes_ = commit.size();
    changes_ = 0;
  }
  return absl::OkStatus();
}

// A try whose answer was lost may have been stored, and then a later one is refused.
absl::StatusOr<uint64_t> Chain::PublishNext(const Publication& part) {
  bool in_doubt = false;
  return broker_->Persevere([&]() -> absl::StatusOr<uint64_t> {
    absl::StatusOr<uint64_t> sequence = broker_->PublishAfter(head_, part);
    in_doubt |= absl::IsUnavailable(sequence.status());
    if (!in_doubt || !absl::IsAborted(sequence.status())) return sequence;
    const absl::StatusOr<BrokerMessage> last = broker_->Last(place_.shelf, place_.subject);
    if (absl::IsUnavailable(last.status())) return last.status();
    return last.ok() && last->note == part.note ? last->sequence : sequence;
  });
}

void Chain::Trim() {
  if (base_ > trimmed_ && broker_->Purge(place_.shelf, place_.subject, base_).ok())
    trimmed_ = base_;
}

absl::Status Chain::Remove() {
  return broker_->Persevere([&] { return broker_->Purge(place_.shelf, place_.subject, 0); });
}

}  // namespace lockstep
