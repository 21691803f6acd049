#include "service/server/notifier.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "service/ingest/json.h"
#include "service/ingest/message.h"
#include "service/ingest/new_file.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kFirstBackoff{250};
constexpr std::chrono::milliseconds kLongestBackoff{30'000};
constexpr std::chrono::seconds kSaveEvery{1};
// Alertmanager forgets an alert after five minutes, and when it restarts.
constexpr std::chrono::seconds kRepeatEvery{60};
constexpr size_t kAlertsAtOnce = 100;

// Any other refusal may be mended at the target, and the same notification then taken.
bool IsHopeless(int http_status) {
  return http_status == 400 || http_status == 413 || http_status == 422;
}

}  // namespace

Notifier::Notifier(Api& api, v1::NotifyTarget target, Endpoint endpoint, std::string page_url)
    : api_(api),
      target_(std::move(target)),
      reach_(OwnCaller(target_.stream_prefix())),
      page_url_(std::move(page_url)),
      path_(api.store().directory() / ("notified-" + target_.name() + ".json")),
      endpoint_(std::move(endpoint)) {}

absl::StatusOr<std::shared_ptr<Notifier>> Notifier::Start(Api& api, v1::NotifyTarget target,
                                                          std::string page_url, int64_t since) {
  absl::StatusOr<Endpoint> endpoint = OpenTarget(target);
  if (!endpoint.ok()) return endpoint.status();
  std::shared_ptr<Notifier> notifier(
      new Notifier(api, std::move(target), *std::move(endpoint), std::move(page_url)));
  notifier->saved_.set_since(since);
  absl::Status status = ReadJsonFile(notifier->path_, notifier->saved_);
  if (status.ok()) status = notifier->Save();
  if (!status.ok()) return status;

  api.registry().ListenToEveryStream(notifier);
  for (const auto& listed : api.registry().List(*notifier->reach_, "", SIZE_MAX)) {
    listed->Post([notifier](Stream& stream) {
      if (stream.CheckUsable().ok())
        notifier->OnEvents(stream, stream.published() + 1, stream.published());
    });
  }
  notifier->thread_ = std::thread(&Notifier::Run, notifier.get());
  return notifier;
}

void Notifier::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  endpoint_.Interrupt();
  thread_.join();
}

DeliveryCounts Notifier::counts() const {
  const std::lock_guard lock(mutex_);
  DeliveryCounts counts = counts_;
  if (oldest_waiting_)
    counts.lag_seconds =
        static_cast<double>(absl::GetCurrentTimeNanos() - *oldest_waiting_) / kNanosPerSecond;
  return counts;
}

void Notifier::OnEvents(Stream& stream, uint64_t first, uint64_t last) {
  if (!reach_->Reaches(stream.name()) || last == 0) return;
  const uint64_t id = stream.state().id();
  const std::lock_guard lock(mutex_);
  const uint64_t saved = (*saved_.mutable_positions()->mutable_revisions())[id];
  // After a crash, a stream without a log may be behind what was saved.
  Progress& progress =
      progress_.try_emplace(id, Progress{stream.shared_from_this(), std::min(saved, first - 1)})
          .first->second;
  if (std::exchange(progress.last, last) <= progress.done && last > progress.done)
    turns_.push_back(id);
  wake_.notify_one();
}

void Notifier::OnDeleted(Stream& stream) {
  const std::lock_guard lock(mutex_);
  const uint64_t id = stream.Status().id();
  progress_.erase(id);
  saved_.mutable_positions()->mutable_revisions()->erase(id);
}

void Notifier::Run() {
  Clock::time_point next_save = Clock::now() + kSaveEvery;
  // Soon after a start too, since Alertmanager may have restarted with this server.
  Clock::time_point next_repeat = next_save;
  std::unique_lock lock(mutex_);
  for (bool stopping = false; !stopping; lock.lock()) {
    wake_.wait_until(lock, next_save, [&] { return stopping_ || !turns_.empty(); });
    if (!stopping_ && !turns_.empty()) TakeTurn(lock);
    stopping = stopping_;
    lock.unlock();
    if (!stopping && !target_.alertmanager().empty() && Clock::now() >= next_repeat) {
      RepeatUnresolved();
      next_repeat = Clock::now() + kRepeatEvery;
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
  const uint64_t done = Deliver(*before.stream, before.done + 1);
  lock.lock();
  const auto progress = progress_.find(id);
  if (progress == progress_.end()) return;
  progress->second.done = done;
  if (done < progress->second.last) turns_.push_back(id);
}

uint64_t Notifier::Deliver(const Stream& stream, uint64_t revision) {
  const AlarmHistory& history = stream.state().desk().history();
  const uint64_t oldest = history.oldest_revision();
  absl::StatusOr<v1::AlarmEvent> event = history.Event(std::max(revision, oldest));
  if (!event.ok()) return revision - 1;  // it has only just been dropped
  const bool is_news = ToNanos(event->time()) >= saved_.since();
  if (oldest > revision) {
    if (!is_news) return oldest - 1;
    spdlog::error("notify {}: {} of stream {} were dropped before they could be sent", name(),
                  Counted(oldest - revision, "event"), Quoted(stream.name()));
    const std::lock_guard lock(mutex_);
    counts_.lost += oldest - revision;
    return oldest - 1;
  }
  if (!is_news || (event->paging() != v1::PAGING_PAGE && event->paging() != v1::PAGING_RESOLVE))
    return revision;
  const v1::Notification notification =
      MakeNotification(stream.name(), stream.state().id(), *std::move(event), target_, page_url_);
  return Send({&notification, 1}) ? revision : revision - 1;
}

void Notifier::RepeatUnresolved() {
  std::vector<v1::Notification> unresolved;
  api_.registry().VisitAll(*reach_, [&](Stream& stream, size_t /*place*/) {
    if (!stream.CheckUsable().ok()) return;
    for (v1::AlarmEvent& event : stream.state().desk().Unresolved()) {
      v1::Notification notification = MakeNotification(stream.name(), stream.state().id(),
                                                       std::move(event), target_, page_url_);
      const std::lock_guard lock(mutex_);
      unresolved.push_back(std::move(notification));
    }
  });
  for (size_t first = 0; first < unresolved.size(); first += kAlertsAtOnce) {
    if (!Send(std::span(unresolved)
                  .subspan(first, std::min(kAlertsAtOnce, unresolved.size() - first))))
      return;
  }
}

bool Notifier::Send(std::span<const v1::Notification> notifications) {
  const v1::AlarmEvent& event = notifications.front().event();
  std::unique_lock lock(mutex_);
  oldest_waiting_ = event.has_time() ? ToNanos(event.time()) : absl::GetCurrentTimeNanos();
  for (auto backoff = kFirstBackoff; !stopping_; backoff = std::min(2 * backoff, kLongestBackoff)) {
    lock.unlock();
    const absl::StatusOr<EndpointReply> reply =
        target_.webhook().empty()
            ? endpoint_.Post("/api/v2/alerts",
                             AlertsJson(notifications, absl::GetCurrentTimeNanos()),
                             "application/json")
            : endpoint_.Post("", ToJson(notifications.front()), "application/json");
    lock.lock();
    if (reply.ok() && (reply->ok() || IsHopeless(reply->status))) {
      (reply->ok() ? counts_.delivered : counts_.lost) += notifications.size();
      if (!reply->ok())
        spdlog::error("notify {}: {} was refused with HTTP {}", name(), notifications.front().id(),
                      reply->status);
      oldest_waiting_.reset();
      return true;
    }
    ++counts_.failed_attempts;
    spdlog::warn("notify {}: {}; it will be tried again", name(),
                 reply.ok() ? fmt::format("the answer is HTTP {}", reply->status)
                            : std::string(reply.status().message()));
    wake_.wait_for(lock, backoff, [&] { return stopping_; });
  }
  return false;
}

absl::Status Notifier::Save() {
  std::unique_lock lock(mutex_);
  bool changed = !is_saved_;
  for (const auto& [id, progress] : progress_) {
    const uint64_t revision = std::min(progress.done, progress.stream->durable_revision());
    changed |=
        std::exchange((*saved_.mutable_positions()->mutable_revisions())[id], revision) != revision;
  }
  if (!changed) return absl::OkStatus();
  const v1::SavedDelivery saved = saved_;
  lock.unlock();
  absl::Status status = WriteWholeFile(path_, ToJson(saved) + '\n');
  is_saved_ = status.ok();
  return status;
}

}  // namespace lockstep
