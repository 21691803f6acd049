// What the config file says of streams, as of its latest reading.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "service/sources/declaration.h"

namespace lockstep {

// Thread-safe.
class Declarations {
 public:
  using Shared = std::shared_ptr<const Declaration>;

  void Replace(std::vector<Shared> all) {
    const std::lock_guard lock(mutex_);
    all_ = std::move(all);
  }

  // These give null if there is none.
  Shared Named(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(all_, name, &Declaration::name);
    return found == all_.end() ? nullptr : *found;
  }

  // The stream's own, or else that of the nearest fleet that it is in.
  Shared Covering(const std::string& stream) const {
    const std::lock_guard lock(mutex_);
    Shared nearest;
    for (const Shared& one : all_) {
      if (one->Covers(stream) && (!nearest || one->name().size() > nearest->name().size()))
        nearest = one;
    }
    return nearest;
  }

 private:
  // Guards all_.
  mutable std::mutex mutex_;
  std::vector<Shared> all_;
};

}  // namespace lockstep
