#include "service/cluster/delivery.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/wrappers.pb.h>

#include <format>
#include <utility>

#include "service/base/json.h"
#include "service/base/time.h"
#include "service/net/url.h"
#include "service/store/jetstream/bucket.h"
#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

using Revision = google::protobuf::UInt64Value;

std::string RestoredKey(uint64_t stream_id) { return std::format("restored.{:x}", stream_id); }

// Never lower, or a former owner would have events sent again.
absl::Status RaiseRevision(const jetstream::Bucket& bucket, const std::string& key,
                           uint64_t revision) {
  Revision value;
  const absl::StatusOr<uint64_t> found = bucket.Get(key, value);
  if (!found.ok() || value.value() >= revision) return found.status();
  value.set_value(revision);
  return bucket.Replace(key, *found, value);
}

// To NATS a star stands for any part, and dots divide a subject into parts that may not be empty.
std::string SubjectFor(const std::string& stream) {
  const bool has_empty_part = absl::StrContains("." + stream + ".", "..");
  return absl::StrReplaceAll(UrlEncoded(stream),
                             {{".", has_empty_part ? "%2E" : "."}, {"*", "%2A"}});
}

class Subjects final : public Recipient {
 public:
  explicit Subjects(jetstream::Broker& broker) : broker_(broker) {}

  bool Wants(const v1::AlarmEvent& event) const override {
    return event.has_alarm() || IsPaging(event);
  }

  absl::Status Send(std::span<const v1::Notification> notifications) override {
    const v1::Notification& notification = notifications.front();
    return broker_
        .Publish({.subject = jetstream::kAlarmsPrefix + SubjectFor(notification.stream()),
                  .data = ToJson(notification),
                  .id = notification.id()})
        .status();
  }

 private:
  jetstream::Broker& broker_;
};

class SharedBookmarks final : public Bookmarks {
 public:
  SharedBookmarks(jetstream::Bucket settings, std::string prefix, Time since)
      : settings_(std::move(settings)), prefix_(std::move(prefix)), since_(since) {}

  Time since() const override { return since_; }

  absl::StatusOr<uint64_t> Get(uint64_t stream_id) override {
    Revision revision;
    absl::StatusOr<uint64_t> found = settings_.Get(KeyOf(stream_id), revision);
    if (found.ok() && *found == 0) found = settings_.Get(RestoredKey(stream_id), revision);
    return found.ok() ? revision.value() : found;
  }

  absl::Status Put(const Revisions& changed) override {
    for (const auto& [stream_id, revision] : changed) {
      absl::Status status = revision ? RaiseRevision(settings_, KeyOf(stream_id), *revision)
                                     : settings_.Remove(KeyOf(stream_id));
      if (!status.ok()) return status;
    }
    return absl::OkStatus();
  }

 private:
  std::string KeyOf(uint64_t stream_id) const { return std::format("{}.{:x}", prefix_, stream_id); }

  const jetstream::Bucket settings_;
  const std::string prefix_;
  const Time since_;
};

}  // namespace

std::unique_ptr<Recipient> AlarmSubjects(jetstream::Broker& broker) {
  return std::make_unique<Subjects>(broker);
}

absl::StatusOr<std::unique_ptr<Bookmarks>> OpenSharedBookmarks(jetstream::Broker& broker,
                                                               const std::string& target,
                                                               Time now) {
  const jetstream::Bucket settings(broker, jetstream::kSettingsBucket);
  const std::string key = "notified." + target;
  google::protobuf::Int64Value since;
  since.set_value(ToNanos(now));
  absl::Status status = settings.GetOrCreate(key, since);
  if (!status.ok()) return status;
  return std::make_unique<SharedBookmarks>(settings, key, FromNanos(since.value()));
}

absl::Status MarkAsNotified(jetstream::Broker& broker, uint64_t stream_id, uint64_t revision) {
  return broker.Retry([&] {
    return RaiseRevision(jetstream::Bucket(broker, jetstream::kSettingsBucket),
                         RestoredKey(stream_id), revision);
  });
}

}  // namespace lockstep
