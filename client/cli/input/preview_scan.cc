#include "client/cli/input/preview_scan.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

namespace lockstep::cli {

bool PreviewScan::IsReady() const {
  return !applying_.valid() ||
         applying_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void PreviewScan::Show(const std::vector<std::string>& channels, const Rows& rows) {
  Wait();
  if (refused_) return;
  if (config_.channels().empty()) {
    for (const std::string& channel : channels) config_.add_channels()->set_name(channel);
  }
  shown_.Assign(rows);
  applying_ = std::async(std::launch::async, &PreviewScan::Apply, this);
}

void PreviewScan::Withdraw() {
  Wait();
  result_ = {};
}

PreviewScan::Result PreviewScan::Finish() {
  Wait();
  return std::move(result_);
}

void PreviewScan::Apply() {
  if (!result_.monitor) {
    absl::StatusOr<Monitor> monitor = Monitor::Create(config_);
    // The scan itself will meet the error, and tell it after any that the file has.
    refused_ = !monitor.ok();
    if (refused_) return;
    result_.monitor = *std::move(monitor);
  }
  std::ranges::move(result_.monitor->Apply(shown_.View()), std::back_inserter(result_.events));
  if (keep_rarities_) result_.rarities.append_range(result_.monitor->rarities());
  result_.rows += shown_.times.size();
}

void PreviewScan::Wait() {
  if (applying_.valid()) applying_.get();
}

}  // namespace lockstep::cli
