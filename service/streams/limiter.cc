#include "service/streams/limiter.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/names.h"
#include "service/monitor/config.h"
#include "service/options/settings.h"
#include "service/stats/tester.h"

namespace lockstep {
namespace {

constexpr size_t kBytesPerStream = 80'000;
constexpr size_t kBytesPerChannel = 10'400;
// One stream's requests in hand may take this share of the memory, or the largest request's size.
// All requests may take as much as this many streams'.
constexpr uint64_t kStreamShare = 32;
constexpr uint64_t kBusyStreams = 4;
// From text to values, as for long form with empty cells, or a list of empty ticks in JSON.
constexpr size_t kLargestGrowth = 32;

uint64_t StreamRequestBytes(const v1::Limits& limits) {
  return std::max(limits.max_memory_mib() / kStreamShare, limits.max_request_mib()) << 20;
}

uint64_t MachineBytes() {
  uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A container's limit, under cgroups 2 and 1.
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::string Refusal(std::string_view what, uint64_t limit, const std::string& field) {
  return std::format("the limit on {} is {} ({})", what, limit, FlagName(field));
}

Quota QuotaOn(std::string_view what, uint64_t limit, const std::string& field) {
  return {limit, Refusal(what, limit, field)};
}

absl::Status Check(uint64_t wanted, std::string_view what, uint64_t limit,
                   const std::string& field) {
  if (wanted <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      std::format("{}, not {}", Refusal(what, limit, field), wanted));
}

}  // namespace

absl::StatusOr<Permit> Quota::Take(uint64_t amount) {
  const bool fits = (*used_ += amount) <= limit_;
  Permit permit(nullptr, [used = used_, amount](void*) { *used -= amount; });
  if (fits) return permit;
  return absl::ResourceExhaustedError(refusal_);
}

uint64_t ResidentBytes() {
  uint64_t size = 0;
  uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

size_t StreamBytes(const v1::StreamConfig& config) {
  return kBytesPerStream + kBytesPerChannel * config.channels_size();
}

absl::StatusOr<v1::Limits> CompleteLimits(const v1::Limits& given) {
  struct Range {
    const char* field;
    uint64_t by_default;
    uint64_t most = uint64_t{1} << 40;
  };
  v1::Limits limits = given;
  for (const auto& [name, by_default, most] : {Range{"max_streams", 20'000},
                                               {"max_channels", kMaxChannels, kMaxChannels},
                                               {"max_name_bytes", kMaxNameBytes, kMaxNameBytes},
                                               {"max_request_mib", 64, 512},
                                               {"max_watchers", 1000},
                                               {"max_ingests", 20'000},
                                               {"max_waiting_calls", 1000},
                                               {"max_vector_calls", 16, 1000},
                                               {"max_simulation_steps", kMaxSimulationSteps},
                                               {"max_http_connections", 256},
                                               {"max_memory_mib", MachineBytes() / 4 * 3 >> 20},
                                               {"min_free_disk_mib", 128},
                                               {"max_metric_streams", 1000}}) {
    const auto* field = v1::Limits::descriptor()->FindFieldByName(name);
    const auto& reflection = *v1::Limits::GetReflection();
    if (!reflection.HasField(limits, field)) reflection.SetUInt64(&limits, field, by_default);
    if (const uint64_t value = reflection.GetUInt64(limits, field); value < 1 || value > most) {
      return Invalid("{} must be from 1 to {}, not {}", FlagName(name), most, value);
    }
  }
  return limits;
}

Limiter::Limiter(v1::Limits limits)
    : limits_(std::move(limits)),
      watchers_(QuotaOn("watchers", limits_.max_watchers(), "max_watchers")),
      ingests_(QuotaOn("open ingests", limits_.max_ingests(), "max_ingests")),
      relays_(QuotaOn("open ingests and watchers", limits_.max_ingests() + limits_.max_watchers(),
                      "max_ingests")),
      vector_calls_(QuotaOn("calls about one vector at once", limits_.max_vector_calls(),
                            "max_vector_calls")),
      http_connections_(
          QuotaOn("HTTP requests in hand", limits_.max_http_connections(), "max_http_connections")),
      backups_(1, "another backup is being made"),
      request_bytes_(
          kBusyStreams * StreamRequestBytes(limits_),
          "the requests that wait have filled their share of memory (--max-memory-mib)") {}

Quota Limiter::MakeByteQuota() const {
  return {
      StreamRequestBytes(limits_),
      "the requests that wait for this stream have filled its share of memory (--max-memory-mib)"};
}

Quota Limiter::MakeCallQuota() const {
  return QuotaOn("calls that wait for one stream", limits_.max_waiting_calls(),
                 "max_waiting_calls");
}

absl::Status Limiter::CheckStreams(size_t count) const {
  return Check(count, "streams", limits_.max_streams(), "max_streams");
}

absl::Status Limiter::CheckStream(const std::string& name, const v1::StreamConfig& config) const {
  size_t longest = name.size();
  for (const v1::Channel& channel : config.channels())
    longest = std::max(longest, channel.name().size());
  // Past the most that any server takes, the config is simply invalid.
  if (longest > kMaxNameBytes || std::cmp_greater(config.channels_size(), kMaxChannels)) {
    return absl::OkStatus();
  }
  absl::Status status =
      Check(longest, "bytes in a name", limits_.max_name_bytes(), "max_name_bytes");
  status.Update(Check(config.channels_size(), "channels", limits_.max_channels(), "max_channels"));
  status.Update(CheckMemory(StreamBytes(config)));
  return status;
}

absl::Status Limiter::CheckMemory(size_t more_bytes) const {
  const auto check = [&] {
    return Check((ResidentBytes() + more_bytes) >> 20, "MiB of memory", limits_.max_memory_mib(),
                 "max_memory_mib");
  };
  if (check().ok()) return absl::OkStatus();
  // What deleted streams have freed may still count as resident.
  malloc_trim(0);
  return check();
}

absl::Status Limiter::CheckMemoryToParse(size_t text_bytes) const {
  if (text_bytes <= kSmallRequestBytes) return absl::OkStatus();
  return CheckMemory(text_bytes * kLargestGrowth);
}

}  // namespace lockstep
