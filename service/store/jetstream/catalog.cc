#include "service/store/jetstream/catalog.h"

#include "lockstep/v1/cluster.pb.h"

namespace lockstep::jetstream {

absl::StatusOr<Catalog::Names> Catalog::Read() {
  const std::lock_guard lock(mutex_);
  return chain_.ReadLatest([&] { return ReadFromHead(); });
}

absl::StatusOr<Catalog::Names> Catalog::Claim() {
  const std::lock_guard lock(mutex_);
  if (absl::Status status = chain_.Claim(); !status.ok()) return status;
  absl::StatusOr<Names> names = ReadFromHead();
  if (!names.ok() || !chain_.wants_base()) return names;
  if (absl::Status status = WriteBase(); !status.ok()) return status;
  return names;
}

absl::StatusOr<Catalog::Names> Catalog::ReadFromHead() {
  const absl::StatusOr<std::vector<std::string>> commits = chain_.Read();
  if (!commits.ok()) return commits.status();
  names_.clear();
  for (const std::string& commit : *commits) {
    v1::SavedCatalog saved;
    if (!saved.ParseFromString(commit))
      return absl::DataLossError("a list of streams cannot be read");
    for (const auto& [id, name] : saved.names()) names_[id] = name;
  }
  return names_;
}

absl::Status Catalog::SetName(uint64_t id, const std::string& name) {
  const std::lock_guard lock(mutex_);
  names_[id] = name;
  if (chain_.wants_base()) return WriteBase();
  v1::SavedCatalog change;
  (*change.mutable_names())[id] = name;
  return chain_.Append(change.SerializeAsString(), Chain::kChange);
}

void Catalog::Forget(uint64_t id) {
  const std::lock_guard lock(mutex_);
  names_.erase(id);
}

absl::Status Catalog::WriteBase() {
  v1::SavedCatalog whole;
  whole.mutable_names()->insert(names_.begin(), names_.end());
  absl::Status status = chain_.Append(whole.SerializeAsString(), Chain::kBase);
  if (const Chain::Cleanup clean = chain_.TakeCleanup()) clean();
  return status;
}

}  // namespace lockstep::jetstream
