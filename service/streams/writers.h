// How far each recent sender has come, so that a batch which is sent again is applied once.
#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <format>
#include <vector>

#include "lockstep/v1/saved.pb.h"

namespace lockstep {

class Writers {
 public:
  // The totals of the request's writer so far. One that is not known is taken at its word.
  absl::StatusOr<v1::Ack> Before(const v1::PushRequest& request) const {
    if (request.number() == 0)
      return absl::InvalidArgumentError("a writer's batches are numbered from 1");
    const v1::Ack* known = Find(request.writer());
    if (known == nullptr || (request.skips_numbers() && request.number() > known->batches())) {
      v1::Ack ack = known != nullptr ? *known : v1::Ack();
      ack.set_batches(request.number() - 1);
      return ack;
    }
    if (request.number() - 1 <= known->batches()) return *known;
    return absl::OutOfRangeError(std::format("batch {} would leave a gap: the writer's next is {}",
                                             request.number(), known->batches() + 1));
  }

  const v1::Ack* Find(uint64_t id) const {
    const auto found = std::ranges::find(all_.rbegin(), all_.rend(), id, &v1::SavedWriter::id);
    return found == all_.rend() ? nullptr : &found->ack();
  }

  void Remember(uint64_t id, const v1::Ack& ack) {
    if (all_.empty() || all_.back().id() != id) {
      std::erase_if(all_, [id](const v1::SavedWriter& writer) { return writer.id() == id; });
      if (all_.size() == kRemembered) all_.erase(all_.begin());
      all_.emplace_back().set_id(id);
    }
    *all_.back().mutable_ack() = ack;
  }

  // The one that wrote last comes last.
  const std::vector<v1::SavedWriter>& all() const { return all_; }

 private:
  static constexpr size_t kRemembered = 1024;

  std::vector<v1::SavedWriter> all_;
};

}  // namespace lockstep
