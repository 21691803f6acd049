// Runs a Monitor on another thread, on the rows of a file that is still being opened.
#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "service/ingest/gatherer.h"
#include "service/monitor/monitor.h"
#include "service/tables/preview.h"

namespace lockstep::cli {

class PreviewScan final : public Preview {
 public:
  struct Result {
    // Nothing if there was no preview that held.
    std::optional<Monitor> monitor;
    // What the monitor has had, and what it returned.
    uint64_t rows = 0;
    std::vector<v1::AlarmEvent> events;
    // Of each of those rows, if they were asked for.
    std::vector<float> rarities;
  };

  PreviewScan(const v1::Settings& settings, bool keep_rarities) : keep_rarities_(keep_rarities) {
    *config_.mutable_settings() = settings;
  }

  bool IsReady() const override;
  void Show(const std::vector<std::string>& channels, const Rows& rows) override;
  void Withdraw() override;

  // Once the file is open.
  Result Finish();

 private:
  void Apply();
  void Wait();

  const bool keep_rarities_;
  v1::StreamConfig config_;
  GatheredRows shown_;
  Result result_;
  bool refused_ = false;
  // Last, so that it is waited for before the rest is destroyed.
  std::future<void> applying_;
};

}  // namespace lockstep::cli
