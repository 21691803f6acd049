#include "service/heap.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "service/streams/limiter.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kLookEvery{2};
// A trim holds up other threads, and costs a busy stream its buffers, so it must be rare.
constexpr uint64_t kLeastBurstBytes = uint64_t{256} << 20;
constexpr uint64_t kSettledGrowthBytes = uint64_t{8} << 20;

// Returns false once it is told to stop.
bool WaitToLook(const std::stop_token& stop) {
  // Guards nothing: the wait needs one.
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, kLookEvery,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace

void KeepMessageBuffers() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

std::jthread TrimAfterBursts() {
  return std::jthread([](const std::stop_token& stop) {
    uint64_t resident = ResidentBytes();
    uint64_t least_since_trim = resident;
    while (WaitToLook(stop)) {
      const uint64_t before = std::exchange(resident, ResidentBytes());
      least_since_trim = std::min(least_since_trim, resident);
      if (resident < least_since_trim + kLeastBurstBytes || resident > before + kSettledGrowthBytes)
        continue;
      malloc_trim(0);
      least_since_trim = resident = ResidentBytes();
    }
  });
}

}  // namespace lockstep
