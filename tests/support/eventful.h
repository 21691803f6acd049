// An endless stream that is nearly always in alarm, and what an unbroken Monitor makes of it.
#pragma once

#include <string>
#include <vector>

#include "service/monitor/phrases.h"
#include "tests/support/streams.h"

namespace lockstep {

// An event without what a server adds to it.
inline std::string Essence(const v1::AlarmEvent& event) {
  return std::to_string(event.revision()) + " " + std::to_string(event.kind()) + " " +
         WithClearest(event.alarm(), 100).SerializeAsString();
}

class EventfulStream {
 public:
  static constexpr size_t kBatchRows = 10;

  explicit EventfulStream(size_t channels = 12, uint32_t seed = 1)
      : stream_(kRows, channels, seed) {
    for (size_t row = 300, i = 0; row + 150 < kRows; row += 110, ++i) {
      const size_t first = i * 3 % channels;
      stream_.Shift({row, row + 70}, {first, first + 1}, i % 2 == 0 ? 9 : -9);
    }
  }

  // A learned baseline gets used to the events after about eight, and the standard one never does.
  EventfulStream& WithStandardBaseline() {
    stream_.config.mutable_settings()->set_baseline(v1::BASELINE_STANDARD);
    return *this;
  }

  const v1::StreamConfig& config() const { return stream_.config; }
  size_t width() const { return config().channels_size(); }

  Rows Batch(size_t index) const {
    const size_t row = index * kBatchRows % kRows;
    return stream_.Slice({row, row + kBatchRows});
  }

  std::vector<v1::AlarmEvent> Unbroken(size_t batches) const {
    Monitor monitor = Monitor::Create(config()).value();
    std::vector<v1::AlarmEvent> events;
    for (size_t i = 0; i < batches; ++i) {
      for (v1::AlarmEvent& event : monitor.Apply(Batch(i))) events.push_back(std::move(event));
    }
    return events;
  }

 private:
  static constexpr size_t kRows = 20'000;

  TestStream stream_;
};

}  // namespace lockstep
