#include "service/notify/bookmarks.h"

#include <utility>

#include "lockstep/v1/saved.pb.h"
#include "service/base/json.h"
#include "service/base/new_file.h"
#include "service/base/time.h"

namespace lockstep {
namespace {

class BookmarkFile final : public Bookmarks {
 public:
  BookmarkFile(std::filesystem::path path, v1::SavedDelivery saved)
      : path_(std::move(path)), saved_(std::move(saved)) {}

  Time since() const override { return FromNanos(saved_.since()); }

  absl::StatusOr<uint64_t> Get(uint64_t stream_id) override {
    const auto found = saved_.positions().revisions().find(stream_id);
    return found != saved_.positions().revisions().end() ? found->second : 0;
  }

  absl::Status Put(const Revisions& changed) override {
    auto& revisions = *saved_.mutable_positions()->mutable_revisions();
    for (const auto& [stream_id, revision] : changed) {
      revisions.erase(stream_id);
      if (revision) revisions[stream_id] = *revision;
    }
    return WriteWholeFile(path_, ToJson(saved_) + '\n');
  }

 private:
  const std::filesystem::path path_;
  v1::SavedDelivery saved_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Bookmarks>> OpenBookmarkFile(const std::filesystem::path& directory,
                                                            const std::string& target, Time now) {
  const std::filesystem::path path = directory / ("notified-" + target + ".json");
  v1::SavedDelivery saved;
  saved.set_since(ToNanos(now));
  const bool is_new = !std::filesystem::exists(path);
  absl::Status status = ReadJsonFile(path, saved);
  auto file = std::make_unique<BookmarkFile>(path, std::move(saved));
  if (status.ok() && is_new) status = file->Put({});
  if (!status.ok()) return status;
  return file;
}

}  // namespace lockstep
