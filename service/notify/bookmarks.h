// How far one notification target has been told of each stream's events.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "service/base/time.h"

namespace lockstep {

// Not thread-safe. Its methods may block.
class Bookmarks {
 public:
  // By the stream's id. There is none for a stream that is deleted.
  using Revisions = std::map<uint64_t, std::optional<uint64_t>>;

  virtual ~Bookmarks() = default;

  // When the target was first configured. Earlier events are not sent.
  virtual Time since() const = 0;
  // 0 for a stream that it does not know.
  virtual absl::StatusOr<uint64_t> Get(uint64_t stream_id) = 0;
  virtual absl::Status Put(const Revisions& changed) = 0;
};

// Keeps them in a file of the data directory. A target that is new hears of no event before `now`.
absl::StatusOr<std::unique_ptr<Bookmarks>> OpenBookmarkFile(const std::filesystem::path& directory,
                                                            const std::string& target, Time now);

}  // namespace lockstep
