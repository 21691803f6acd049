#include "service/cluster/shared_keys.h"

#include <google/protobuf/util/message_differencer.h>

#include <array>

#include "service/base/file.h"
#include "service/base/new_file.h"

#include "service/server/auth/tls.h"

namespace lockstep {
namespace {

constexpr char kKey[] = "keys";
constexpr char kTokensKey[] = "tokens";
constexpr std::array kFiles = {kKeyFile, kCertificateFile, kAdminFile, kTokensFile};

}  // namespace

TokenStore SharedTokens(jetstream::Broker& broker) {
  const jetstream::Bucket settings(broker, jetstream::kSettingsBucket);
  const auto revision = std::make_shared<uint64_t>();
  return {
      [=](v1::SavedTokens& saved) {
        const auto found = settings.Retry([&] { return settings.Get(kTokensKey, saved); });
        *revision = found.value_or(*revision);
        return found.status();
      },
      [=](const v1::SavedTokens& saved) { return settings.Replace(kTokensKey, *revision, saved); }};
}

absl::StatusOr<bool> SharedKeys::Exist(jetstream::Broker& broker) {
  v1::SavedKeys shared;
  const jetstream::Bucket settings(broker, jetstream::kSettingsBucket);
  const auto revision = settings.Retry([&] { return settings.Get(kKey, shared); });
  if (!revision.ok()) return revision.status();
  return *revision != 0;
}

absl::Status SharedKeys::Open(const Work& open) {
  return settings_.Retry([&] { return Change(open); });
}

absl::Status SharedKeys::Change(const Work& change) {
  const std::lock_guard lock(mutex_);
  revision_ = 0;
  absl::Status status;
  do {
    v1::SavedKeys shared;
    const auto revision = settings_.Retry([&] { return settings_.Get(kKey, shared); });
    status = revision.ok() ? WriteFolder(shared) : revision.status();
    if (status.ok()) status = change();
    const absl::StatusOr<v1::SavedKeys> changed = status.ok() ? ReadFolder() : status;
    if (!changed.ok() || google::protobuf::util::MessageDifferencer::Equals(*changed, shared))
      return changed.status();
    status = settings_.Replace(kKey, *revision, *changed);
  } while (absl::IsAborted(status));
  return status;
}

absl::Status SharedKeys::Refresh(const Work& reload) {
  const std::lock_guard lock(mutex_);
  v1::SavedKeys shared;
  const absl::StatusOr<uint64_t> revision = settings_.Get(kKey, shared);
  if (!revision.ok() || *revision <= revision_) return revision.status();
  absl::Status status = WriteFolder(shared);
  if (status.ok()) status = reload();
  if (status.ok()) revision_ = *revision;
  return status;
}

absl::Status SharedKeys::WriteFolder(const v1::SavedKeys& keys) const {
  std::error_code reported_below;
  std::filesystem::create_directory(folder_, reported_below);
  absl::Status status;
  for (const char* name : kFiles) {
    const auto file = keys.files().find(name);
    if (file != keys.files().end()) status.Update(WriteWholeFile(folder_ / name, file->second));
  }
  return status;
}

absl::StatusOr<v1::SavedKeys> SharedKeys::ReadFolder() const {
  v1::SavedKeys keys;
  for (const char* name : kFiles) {
    if (!std::filesystem::exists(folder_ / name)) continue;
    const absl::StatusOr<std::string> bytes = ReadWholeFile(folder_ / name);
    if (!bytes.ok()) return bytes.status();
    (*keys.mutable_files())[name] = *bytes;
  }
  return keys;
}

}  // namespace lockstep
