#include "service/targets.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <utility>

#include "service/base/errors.h"

namespace lockstep {
namespace {

// The config file allows no capitals, so the name is free.
constexpr char kSubjectsTarget[] = "NATS";

}  // namespace

Targets::Targets(Api& api, Cluster* cluster, std::filesystem::path directory)
    : api_(api), cluster_(cluster), directory_(std::move(directory)) {}

Targets::~Targets() {
  for (const auto& notifier : notifiers_) notifier->Stop();
}

std::vector<std::shared_ptr<Notifier>> Targets::notifiers() const {
  const std::lock_guard lock(mutex_);
  return notifiers_;
}

absl::StatusOr<std::unique_ptr<Bookmarks>> Targets::OpenBookmarks(const std::string& name) const {
  return cluster_ != nullptr ? cluster_->OpenBookmarks(name, Now())
                             : OpenBookmarkFile(directory_, name, Now());
}

absl::Status Targets::Replace(std::vector<v1::NotifyTarget> targets, const std::string& page_url) {
  if (cluster_ != nullptr) targets.emplace_back().set_name(kSubjectsTarget);
  struct Start {
    v1::NotifyTarget target;
    std::unique_ptr<Recipient> recipient;
    std::unique_ptr<Bookmarks> bookmarks;
  };
  std::vector<std::shared_ptr<Notifier>> old = notifiers();
  std::vector<std::shared_ptr<Notifier>> next;
  std::vector<Start> starts;
  for (const v1::NotifyTarget& target : targets) {
    const auto same = std::ranges::find_if(old, [&](const auto& notifier) {
      return google::protobuf::util::MessageDifferencer::Equals(notifier->target(), target);
    });
    if (same != old.end() && page_url == page_url_) {
      next.push_back(*same);
      old.erase(same);
      continue;
    }
    absl::StatusOr<std::unique_ptr<Recipient>> recipient =
        target.name() == kSubjectsTarget ? cluster_->AlarmSubjects() : OpenHttpRecipient(target);
    auto bookmarks = recipient.ok() ? OpenBookmarks(target.name()) : recipient.status();
    if (!bookmarks.ok()) return ErrorAt("notify " + target.name(), bookmarks.status());
    starts.emplace_back(target, *std::move(recipient), *std::move(bookmarks));
  }

  for (const auto& notifier : old) notifier->Stop();
  page_url_ = page_url;
  for (auto& [target, recipient, bookmarks] : starts) {
    // Its predecessor has saved how far it came. Without that, some pages would come twice.
    if (auto saved = OpenBookmarks(target.name()); saved.ok()) bookmarks = *std::move(saved);
    const auto& notifier =
        next.emplace_back(Notifier::Start(api_.registry(), api_.store(), target,
                                          std::move(recipient), std::move(bookmarks), page_url));
    api_.registry().VisitAll(NameFilter(target.stream_prefix()), [&](Stream& stream, size_t) {
      if (stream.CheckUsable().ok()) notifier->OnAdopted(stream);
    });
  }
  const std::lock_guard lock(mutex_);
  notifiers_ = std::move(next);
  return absl::OkStatus();
}

}  // namespace lockstep
