// How each source that this server runs is doing.
#pragma once

#include <absl/status/status.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/v1/status.pb.h"
#include "service/base/time.h"
#include "service/streams/name_filter.h"

namespace lockstep {

// It also logs what is news. A source that is not on the board is ignored. Thread-safe.
class SourceBoard {
 public:
  // One that is there already stays as it is.
  void Add(const std::string& name, std::string_view kind);
  void Remove(const std::string& name);

  void Report(const std::string& name, const absl::Status& status);
  void LeftOut(const std::string& name, const std::string& what);
  void Stored(const std::string& name, Time newest);

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }
  std::optional<v1::SourceStatus> Find(const std::string& name) const;
  std::vector<v1::SourceStatus> List(const NameFilter& names) const;

 private:
  struct Entry {
    void NoteError(std::string_view message);
    v1::SourceStatus Status() const;

    v1::SourceStatus status;
    std::optional<Time> newest;
    Time next_log;
  };

  // Guards entries_.
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace lockstep
