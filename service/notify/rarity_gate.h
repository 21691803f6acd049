// Holds an alarm's pages back from a target until the alarm is as rare as the target asks.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lockstep/v1/service.pb.h"

namespace lockstep {

// It is not stored, so after a restart an alarm that was held back at first may page again.
class RarityGate {
 public:
  explicit RarityGate(double least) : least_(least) {}

  bool is_set() const { return least_ > 0; }
  bool Passes(const v1::Notification& one) const {
    return !one.event().has_alarm() || one.event().alarm().rarity() >= least_;
  }
  // Whether it has passed since it opened, with no page to the target so far.
  bool Owes(const v1::Notification& one) const {
    return one.event().has_alarm() && Passes(one) &&
           one.event().alarm().opening().rarity() < least_ && !sent_.contains(one.incident());
  }
  // Whether that page has gone out ahead of its event.
  bool HasSent(const v1::Notification& one) const {
    const auto found = sent_.find(one.incident());
    return one.event().paging() == v1::PAGING_PAGE && found != sent_.end() &&
           found->second >= one.event().repeated_pages();
  }
  void NoteSent(const v1::Notification& one) {
    if (one.event().paging() == v1::PAGING_RESOLVE) {
      sent_.erase(one.incident());
    } else if (is_set() && one.event().has_alarm()) {
      sent_[one.incident()] = one.event().repeated_pages();
    }
  }

 private:
  double least_;
  // By incident: the repeated_pages of its last page.
  std::map<std::string, uint32_t> sent_;
};

}  // namespace lockstep
