#include "service/notify/notifier.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "service/base/quoting.h"
#include "service/base/time.h"

#include "service/notify/notification.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kFirstBackoff{250};
constexpr std::chrono::milliseconds kLongestBackoff{30'000};
constexpr std::chrono::milliseconds kOwnershipPause{20};
constexpr std::chrono::seconds kSaveEvery{1};
// Alertmanager forgets an alert after five minutes, and when it restarts.
constexpr std::chrono::seconds kRepeatEvery{60};
// An alarm may grow rare enough for a target in an event that does not page.
constexpr std::chrono::seconds kLookForRarerEvery{2};
constexpr size_t kAlertsAtOnce = 100;

}  // namespace

Notifier::Notifier(Registry& registry, const Store& store, v1::NotifyTarget target,
                   std::unique_ptr<Recipient> recipient, std::unique_ptr<Bookmarks> bookmarks,
                   std::string page_url)
    : registry_(registry),
      store_(store),
      target_(std::move(target)),
      streams_(target_.stream_prefix()),
      page_url_(std::move(page_url)),
      recipient_(std::move(recipient)),
      bookmarks_(std::move(bookmarks)) {}

std::shared_ptr<Notifier> Notifier::Start(Registry& registry, const Store& store,
                                          v1::NotifyTarget target,
                                          std::unique_ptr<Recipient> recipient,
                                          std::unique_ptr<Bookmarks> bookmarks,
                                          std::string page_url) {
  std::shared_ptr<Notifier> notifier(new Notifier(registry, store, std::move(target),
                                                  std::move(recipient), std::move(bookmarks),
                                                  std::move(page_url)));
  registry.ListenToEveryStream(notifier);

  notifier->thread_ = std::thread(&Notifier::Run, notifier.get());
  return notifier;
}

void Notifier::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  recipient_->Interrupt();
  thread_.join();
}

DeliveryCounts Notifier::counts() const {
  const std::lock_guard lock(mutex_);
  DeliveryCounts counts = counts_;
  if (oldest_waiting_) counts.lag = Now() - *oldest_waiting_;
  return counts;
}

void Notifier::OnEvents(Stream& stream, uint64_t first, uint64_t last) {
  if (!streams_.Matches(stream.name()) || last == 0) return;
  const uint64_t id = stream.state().id();
  const std::lock_guard lock(mutex_);
  // After a crash, a stream without a log may be behind its bookmark.
  Progress& progress =
      progress_.try_emplace(id, Progress{stream.shared_from_this(), first - 1}).first->second;
  progress.last = last;
  GiveTurn(id, progress);
  wake_.notify_one();
}

uint64_t Notifier::PagesSentUpTo(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto found = progress_.find(stream.state().id());
  if (found == progress_.end()) return UINT64_MAX;
  return found->second.bookmark ? found->second.done : 0;
}

void Notifier::OnDeleted(Stream& stream) {
  const std::lock_guard lock(mutex_);
  const uint64_t id = stream.Status().id();
  if (progress_.erase(id) > 0) unsaved_[id] = std::nullopt;
}

void Notifier::OnAdopted(Stream& stream) {
  OnEvents(stream, stream.published() + 1, stream.published());
}

// The next owner is about to read the bookmark.
void Notifier::OnReleased(Stream& stream) {
  const std::lock_guard lock(mutex_);
  auto released = progress_.extract(stream.Status().id());
  if (!released) return;
  NoteBookmark(released.key(), released.mapped());
  save_now_ = true;
  wake_.notify_one();
}

void Notifier::GiveTurn(uint64_t id, Progress& progress) {
  const bool has_work = !progress.bookmark || progress.done < progress.last;
  if (has_work && !std::exchange(progress.has_turn, true)) turns_.push_back(id);
}

void Notifier::NoteBookmark(uint64_t id, Progress& progress) {
  const uint64_t revision = std::min(progress.done, progress.stream->durable_revision());
  if (progress.bookmark && std::exchange(*progress.bookmark, revision) != revision)
    unsaved_[id] = revision;
}

void Notifier::Run() {
  Clock::time_point next_save = Clock::now() + kSaveEvery;
  // Soon after a start too, since Alertmanager may have restarted with this server.
  Clock::time_point next_repeat = next_save;
  std::unique_lock lock(mutex_);
  for (bool stopping = false; !stopping; lock.lock()) {
    wake_.wait_until(lock, next_save, [&] { return stopping_ || save_now_ || !turns_.empty(); });
    if (!stopping_ && !turns_.empty()) TakeTurn(lock);
    stopping = stopping_;
    if (std::exchange(save_now_, false)) next_save = Clock::now();
    lock.unlock();
    if (!stopping && (recipient_->forgets() || gate_.is_set()) && Clock::now() >= next_repeat) {
      RepeatUnresolved();
      next_repeat = Clock::now() + (gate_.is_set() ? kLookForRarerEvery : kRepeatEvery);
    }
    if (!stopping && Clock::now() < next_save) continue;
    if (const absl::Status status = Save(); !status.ok()) {
      spdlog::warn("notify {}: a restart will repeat notifications: {}", name(),
                   std::string(status.message()));
    }
    next_save = Clock::now() + kSaveEvery;
  }
}

void Notifier::TakeTurn(std::unique_lock<std::mutex>& lock) {
  const uint64_t id = turns_.front();
  turns_.pop_front();
  if (!progress_.contains(id)) return;
  const Progress before = progress_.at(id);
  lock.unlock();
  const absl::StatusOr<uint64_t> bookmark =
      before.bookmark ? *before.bookmark : bookmarks_->Get(id);
  uint64_t done = before.done;
  if (before.bookmark && done < before.last) done = Deliver(*before.stream, done, before.last);
  lock.lock();
  if (!bookmark.ok()) wake_.wait_for(lock, kFirstBackoff, [&] { return stopping_; });
  const auto found = progress_.find(id);
  if (found == progress_.end() || found->second.stream != before.stream) return;
  Progress& progress = found->second;
  progress.done = done;
  if (!before.bookmark && bookmark.ok()) {
    progress.bookmark = *bookmark;
    progress.done = std::min(done, *bookmark);
  }
  progress.has_turn = false;
  GiveTurn(id, progress);
}

uint64_t Notifier::Deliver(const Stream& stream, uint64_t done, uint64_t last) {
  const AlarmHistory& history = stream.state().pager().history();
  std::optional<v1::AlarmEvent> event = history.EventAfter(done);
  if (!event) return last;
  const uint64_t revision = event->revision();
  const bool is_news = ToTime(event->time()) >= bookmarks_->since();
  if (revision > done + 1) {
    if (is_news && history.last_lost_page() > done) {
      spdlog::error("notify {}: pages of stream {} were dropped before they could be sent", name(),
                    Quoted(stream.name()));
      const std::lock_guard lock(mutex_);
      ++counts_.lost;
    }
    return std::min(revision - 1, last);
  }
  if (!is_news || !recipient_->Wants(*event)) return revision;
  const v1::Notification notification =
      MakeNotification(stream.name(), stream.state().id(), *std::move(event), target_, page_url_);
  if (!gate_.Passes(notification) || gate_.HasSent(notification)) return revision;
  if (notification.event().paging() == v1::PAGING_RESOLVE && gate_.Owes(notification)) {
    v1::AlarmEvent late = notification.event();
    late.set_paging(v1::PAGING_PAGE);
    const v1::Notification page =
        MakeNotification(stream.name(), stream.state().id(), std::move(late), target_, page_url_);
    if (!Send({&page, 1})) return done;
  }
  return Send({&notification, 1}) ? revision : done;
}

void Notifier::RepeatUnresolved() {
  std::vector<v1::Notification> unresolved;
  registry_.VisitAll(streams_, [&](Stream& stream, size_t /*place*/) {
    if (!stream.CheckUsable().ok()) return;
    for (v1::AlarmEvent& event : stream.state().pager().Unresolved()) {
      v1::Notification notification = MakeNotification(stream.name(), stream.state().id(),
                                                       std::move(event), target_, page_url_);
      const std::lock_guard lock(mutex_);
      unresolved.push_back(std::move(notification));
    }
  });
  const bool forgets = recipient_->forgets();
  std::erase_if(unresolved, [&](const v1::Notification& one) {
    return !(forgets ? gate_.Passes(one) : gate_.Owes(one));
  });
  const size_t at_once = forgets ? kAlertsAtOnce : 1;
  for (size_t first = 0; first < unresolved.size(); first += at_once) {
    if (!Send(std::span(unresolved).subspan(first, std::min(at_once, unresolved.size() - first))))
      return;
  }
}

bool Notifier::Send(std::span<const v1::Notification> notifications) {
  const v1::AlarmEvent& event = notifications.front().event();
  std::unique_lock lock(mutex_);
  oldest_waiting_ = event.has_time() ? ToTime(event.time()) : Now();
  for (auto backoff = kFirstBackoff; !stopping_; backoff = std::min(2 * backoff, kLongestBackoff)) {
    // A former owner's page could arrive after the new owner's resolution.
    if (!store_.CheckOwned(notifications.front().stream()).ok()) {
      wake_.wait_for(lock, kOwnershipPause, [&] { return stopping_ || save_now_; });
      break;
    }
    lock.unlock();
    const absl::Status sent = recipient_->Send(notifications);
    lock.lock();
    if (!absl::IsUnavailable(sent)) {
      for (const v1::Notification& one : notifications) gate_.NoteSent(one);
      (sent.ok() ? counts_.delivered : counts_.lost) += notifications.size();
      if (!sent.ok())
        spdlog::error("notify {}: {} was refused: {}", name(), notifications.front().id(),
                      std::string(sent.message()));
      oldest_waiting_.reset();
      return true;
    }
    ++counts_.failed_attempts;
    spdlog::warn("notify {}: {}; it will be tried again", name(), std::string(sent.message()));
    wake_.wait_for(lock, backoff, [&] { return stopping_; });
  }
  oldest_waiting_.reset();
  return false;
}

absl::Status Notifier::Save() {
  std::unique_lock lock(mutex_);
  for (auto& [id, progress] : progress_) NoteBookmark(id, progress);
  Bookmarks::Revisions changed = std::exchange(unsaved_, {});
  if (changed.empty()) return absl::OkStatus();
  lock.unlock();
  absl::Status status = bookmarks_->Put(changed);
  lock.lock();
  if (!status.ok()) unsaved_.merge(changed);
  return status;
}

}  // namespace lockstep
