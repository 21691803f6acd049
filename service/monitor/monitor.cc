#include "service/monitor/monitor.h"

#include <zlib.h>

#include <Eigen/Core>
#include <algorithm>
#include <limits>

#include "lockstep/v1/saved.pb.h"
#include "service/monitor/alarms.h"
#include "service/monitor/config.h"

namespace lockstep {
namespace {

constexpr double kDefaultFalseAlarmRows = 10'000;
constexpr double kDefaultFalseAlarmSeconds = 24 * 60 * 60;
constexpr double kDefaultRelearnRows = 1000;
// The thresholds follow the spacing of rows when it has changed by this share.
constexpr double kPaceTolerance = 0.02;

uint32_t Checksum(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

class Monitor::Pipeline {
 public:
  explicit Pipeline(v1::StreamConfig config)
      : config_(std::move(config)),
        order_(config_),
        baseline_(channels(), config_.settings()),
        detectors_(channels(), order_.groups(), learned()),
        alarms_(config_, order_, timeline_, baseline_, detectors_) {
    FollowPace();
  }

  const v1::StreamConfig& config() const { return config_; }
  const Timeline& timeline() const { return timeline_; }

  void Apply(const Rows& rows, Alarms::Events& events) {
    std::visit(
        [&](auto values) {
          for (size_t row = 0; row < values.size() / channels(); ++row) {
            Load(values.subspan(row * channels(), channels()));
            Step(rows.times.empty() ? std::nullopt : std::optional(rows.times[row]), events);
          }
        },
        rows.values);
  }

  void Apply(const Relearn& /*command*/, Alarms::Events& events) { alarms_.AcceptAll(events); }

  v1::StreamStatus Status() const {
    v1::StreamStatus status;
    detectors_.Describe(status);
    alarms_.Describe(status);
    const auto rows = static_cast<double>(timeline_.rows());
    const auto warmup = static_cast<double>(config_.settings().warmup());
    status.set_state(rows < warmup                      ? v1::STATE_WARMING_UP
                     : status.open_alarm_ids().empty() ? v1::STATE_OK
                                                        : v1::STATE_ALARM);
    status.set_rows(timeline_.rows());
    status.set_warmup_progress(rows < warmup ? rows / warmup : 1);
    if (const auto time = timeline_.last_time()) *status.mutable_last_time() = ToTimestamp(*time);
    status.set_channels(channels());
    status.set_false_alarm_every_rows(every_rows_);
    status.set_unusable_values(baseline_.unusable_values());
    return status;
  }

  v1::Decisions Decisions() const {
    const v1::Decisions scanned = DecideChannels(baseline_.residuals(), channels());
    v1::Decisions decisions = scanned;
    for (int position = 0; position < scanned.channels_size(); ++position) {
      const auto column = static_cast<int>(order_.columns()[position]);
      *decisions.mutable_channels(column) = scanned.channels(position);
      decisions.mutable_channels(column)->set_name(config_.channels(column).name());
    }
    return decisions;
  }

  void Persist(Archive& archive) {
    archive.Version("monitor", 1);
    archive(every_rows_, relearn_rows_, timeline_, baseline_, detectors_, alarms_);
  }

 private:
  size_t channels() const { return order_.columns().size(); }
  bool learned() const { return config_.settings().baseline() == v1::BASELINE_LEARN; }

  template <typename T>
  void Load(std::span<const T> values) {
    const std::span<double> row = baseline_.next_row();
    if (order_.is_config_order()) {
      const auto size = static_cast<Eigen::Index>(values.size());
      Eigen::ArrayXd::Map(row.data(), size) =
          Eigen::ArrayX<T>::Map(values.data(), size).template cast<double>();
    } else {
      std::ranges::transform(order_.columns(), row.begin(),
                             [&](uint32_t column) { return values[column]; });
    }
  }

  void Step(std::optional<int64_t> time, Alarms::Events& events) {
    timeline_.AddRow(time);
    if (time) FollowPace();
    baseline_.Step();
    const std::vector<Crossing> crossings = detectors_.Update(baseline_.residuals()[0]);
    if (timeline_.rows() > config_.settings().warmup()) {
      alarms_.Step(crossings, relearn_rows_, events);
    }
  }

  // Turns the settings that are spans into rows.
  void FollowPace() {
    const v1::Settings& settings = config_.settings();
    relearn_rows_ = learned() ? timeline_.RowsIn(settings.relearn_after()).value_or(kDefaultRelearnRows)
                              : std::numeric_limits<double>::infinity();
    const double by_default =
        std::max(kDefaultFalseAlarmRows, timeline_.RowsIn(kDefaultFalseAlarmSeconds).value_or(0));
    const double every = std::max<double>(
        timeline_.RowsIn(settings.false_alarm_every()).value_or(by_default), kMinFalseAlarmRows);
    if (std::abs(every - every_rows_) <= kPaceTolerance * every) return;
    every_rows_ = every;
    detectors_.SetEvery(every);
  }

  v1::StreamConfig config_;
  ScanOrder order_;
  Timeline timeline_;
  Baseline baseline_;
  DetectorBank detectors_;
  Alarms alarms_;
  double every_rows_ = 0;
  double relearn_rows_ = 0;
};

absl::StatusOr<Monitor> Monitor::Create(const v1::StreamConfig& config) {
  auto complete = CompleteConfig(config);
  if (!complete.ok()) return complete.status();
  return Monitor(std::make_unique<Pipeline>(*std::move(complete)));
}

std::string Monitor::Save() const {
  v1::SavedMonitor saved;
  *saved.mutable_config() = config();
  absl::Status status;
  Archive archive(Archive::kSave, *saved.mutable_state(), status);
  pipeline_->Persist(archive);
  v1::Checksummed sealed;
  sealed.set_content(saved.SerializeAsString());
  sealed.set_crc32(Checksum(sealed.content()));
  return sealed.SerializeAsString();
}

absl::StatusOr<Monitor> Monitor::Restore(std::string_view bytes) {
  v1::Checksummed sealed;
  v1::SavedMonitor saved;
  if (!sealed.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      sealed.crc32() != Checksum(sealed.content()) || !saved.ParseFromString(sealed.content()) ||
      !saved.has_state()) {
    return absl::DataLossError("the saved monitor is damaged");
  }
  absl::StatusOr<Monitor> monitor = Create(saved.config());
  if (!monitor.ok()) return monitor;
  absl::Status status;
  Archive archive(Archive::kRestore, *saved.mutable_state(), status);
  monitor->pipeline_->Persist(archive);
  if (!status.ok()) return status;
  return monitor;
}

Monitor::Monitor(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

std::vector<v1::AlarmEvent> Monitor::Apply(const Entry& entry) {
  Alarms::Events events;
  std::visit([&](const auto& one) { pipeline_->Apply(one, events); }, entry);
  return events;
}

const v1::StreamConfig& Monitor::config() const { return pipeline_->config(); }
uint64_t Monitor::rows() const { return pipeline_->timeline().rows(); }
std::optional<int64_t> Monitor::last_time() const { return pipeline_->timeline().last_time(); }
v1::StreamStatus Monitor::Status() const { return pipeline_->Status(); }
v1::Decisions Monitor::Decisions() const { return pipeline_->Decisions(); }

}  // namespace lockstep
