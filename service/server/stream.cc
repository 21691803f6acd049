#include "service/server/stream.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "service/monitor/refusal.h"

namespace lockstep {
namespace {

void LogEvent(const std::string& stream, const v1::AlarmEvent& event) {
  using Event = v1::AlarmEvent;
  if (event.kind() == Event::KIND_OPENED || event.kind() == Event::KIND_CLOSED) {
    spdlog::info("stream {}: alarm {} {} at row {}", Quoted(stream), event.alarm().id(),
                 event.kind() == Event::KIND_OPENED ? "opened" : "closed", event.row());
  } else if (event.kind() == Event::KIND_STALE || event.kind() == Event::KIND_RESUMED) {
    spdlog::info("stream {}: the feed has {}", Quoted(stream),
                 event.kind() == Event::KIND_STALE ? "stopped" : "resumed");
  }
}

}  // namespace

Stream::Stream(std::string name, Monitor monitor, v1::FeedSettings settings, Workers& workers,
               const Listeners& server_listeners)
    : state_(std::move(name), std::move(monitor), std::move(settings), absl::GetCurrentTimeNanos()),
      strand_(workers.MakeStrand()),
      timer_(workers),
      server_listeners_(server_listeners) {}

void Stream::Post(std::function<void(Stream&)> task) {
  strand_([self = shared_from_this(), task = std::move(task)] { task(*self); });
}

absl::Status Stream::DeletedError() const {
  return absl::NotFoundError(fmt::format("stream {} was deleted", Quoted(name())));
}

void Stream::CatchUp() {
  if (deleted_) return;
  wake_time_.reset();
  state_.Advance(absl::GetCurrentTimeNanos());
  Publish();
}

void Stream::Publish() {
  const uint64_t first = published_revision_ + 1;
  published_revision_ = history().revision();
  if (first <= published_revision_) {
    for (uint64_t revision = first; revision <= published_revision_; ++revision) {
      if (const auto event = history().Event(revision); event.ok()) LogEvent(name(), *event);
    }
    for (const auto& listener : AllListeners()) {
      listener->OnEvents(*this, first, published_revision_);
    }
  }
  // Each batch puts the stale time off. Waking too early is cheaper than following it.
  const std::optional<int64_t> due = state_.NextDue();
  if (!due || (wake_time_ && *wake_time_ <= *due)) return;
  wake_time_ = due;
  timer_.Set(*due, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Post(&Stream::CatchUp);
  });
}

void Stream::LogRefusal(const absl::Status& status) const {
  spdlog::warn("stream {}: refused a request: {}", Quoted(name()), std::string(status.message()));
}

void Stream::AddListener(const std::shared_ptr<Listener>& listener) {
  if (deleted_) {
    listener->OnDeleted(*this);
  } else {
    listeners_.Add(listener);
  }
}

void Stream::MarkDeleted() {
  deleted_ = true;
  for (const auto& listener : AllListeners()) listener->OnDeleted(*this);
}

std::vector<std::shared_ptr<Listener>> Stream::AllListeners() const {
  auto all = listeners_.Alive();
  for (auto& listener : server_listeners_.Alive()) all.push_back(std::move(listener));
  return all;
}

}  // namespace lockstep
