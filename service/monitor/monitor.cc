#include "service/monitor/monitor.h"

#include "service/monitor/config.h"

namespace lockstep {

class Monitor::Pipeline {
 public:
  v1::StreamConfig config;
  uint64_t rows = 0;
  std::optional<int64_t> last_time;
};

absl::StatusOr<Monitor> Monitor::Create(const v1::StreamConfig& config) {
  auto complete = CompleteConfig(config);
  if (!complete.ok()) return complete.status();
  return Monitor(std::make_unique<Pipeline>(Pipeline{*std::move(complete)}));
}

Monitor::Monitor(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

std::vector<v1::AlarmEvent> Monitor::Apply(const Entry& entry) {
  if (const Rows* rows = std::get_if<Rows>(&entry)) {
    pipeline_->rows += std::visit([](auto values) { return values.size(); }, rows->values) /
                       config().channels_size();
    if (!rows->times.empty()) pipeline_->last_time = rows->times.back();
  }
  return {};
}

const v1::StreamConfig& Monitor::config() const { return pipeline_->config; }
uint64_t Monitor::rows() const { return pipeline_->rows; }
std::optional<int64_t> Monitor::last_time() const { return pipeline_->last_time; }

v1::StreamStatus Monitor::Status() const {
  v1::StreamStatus status;
  status.set_state(v1::STATE_WARMING_UP);
  status.set_rows(rows());
  status.set_channels(config().channels_size());
  return status;
}

v1::Decisions Monitor::Decisions() const { return {}; }

}  // namespace lockstep
