#include "service/monitor/pipeline.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "lockstep/v1/saved.pb.h"
#include "service/base/wording.h"
#include "service/monitor/config.h"
#include "service/monitor/phrases.h"

namespace lockstep {
namespace {

constexpr double kDefaultFalseAlarmRows = 10'000;
constexpr double kShortestFalseAlarmSeconds = 24 * 60 * 60;
constexpr double kLongestFalseAlarmSeconds = 365.25 * kShortestFalseAlarmSeconds;
constexpr double kDefaultRelearnRows = 200;
constexpr double kShortestRelearnSeconds = 60 * 60;
constexpr double kLongestRelearnSeconds = 90 * 24 * 60 * 60;
constexpr double kFewestRelearnRows = 50;
// The threshold follows the spacing of rows when it has changed by this share.
constexpr double kPaceTolerance = 0.02;
constexpr int kMostListed = 100;
constexpr int kSummarisedChannels = 32;
// In nats: absences and peers together may add about a tenth to the false alarms.
constexpr float kBreachCharge = 2.5F;

// Whether the channels and the settings are the same, so that only rules on rows can differ.
bool IsScannedAlike(const v1::StreamConfig& one, const v1::StreamConfig& other) {
  const auto bytes = [](const auto& message) { return message.SerializeAsString(); };
  return bytes(one.settings()) == bytes(other.settings()) &&
         std::ranges::equal(one.channels(), other.channels(), {}, bytes, bytes);
}

}  // namespace

Pipeline::Pipeline(v1::StreamConfig config)
    : config_(std::move(config)),
      order_(config_),
      maintenance_(config_, order_),
      limits_(config_, order_),
      peers_(config_, order_),
      replacements_(config_, order_),
      baseline_(ChannelTransforms(), config_.settings(), Inputs()),
      detectors_(order_.arrangement(), config_.settings()),
      calibration_(baseline_, detectors_),
      alarms_(config_, order_, timeline_, baseline_, calibration_) {
  FollowPace();
}

Pipeline::Pipeline(v1::StreamConfig config, Pipeline& old, Events& events)
    : Pipeline(std::move(config)) {
  v1::SavedPart state;
  absl::Status status;
  Archive saving(Archive::kSave, state, status);
  // Series often arrive in many requests before the first row, when there is nothing learned to
  // keep.
  const auto carry = [is_new = old.timeline_.rows() == 0](Pipeline& pipeline, Archive& archive) {
    is_new ? void(archive("alarms", pipeline.alarms_)) : pipeline.Persist(archive);
  };
  carry(old, saving);
  const ChannelMap map = MapFrom(old);
  // A detector drops some evidence on a change of channels, but need not on a verdict, say.
  Archive restoring(Archive::kRestore, state, status,
                    IsScannedAlike(config_, old.config_) ? nullptr : &map);
  carry(*this, restoring);
  every_rows_ = 0;
  FollowPace();
  Apply(alarms_.FollowConfig(), events);
  if (old.trace_) trace_ = std::make_unique<Trace>(*old.trace_, map, calibration_.sources());
}

v1::Transform Pipeline::TransformOf(const v1::Channel& channel) const {
  const v1::Transform own = channel.transform();
  return own != v1::TRANSFORM_UNSPECIFIED ? own : config_.settings().transform();
}

std::vector<v1::Transform> Pipeline::ChannelTransforms() const {
  std::vector<v1::Transform> transforms(channels());
  for (size_t position = 0; position < channels(); ++position)
    transforms[position] = TransformOf(order_.ChannelAt(config_, position));
  return transforms;
}

std::vector<uint32_t> Pipeline::Inputs() const {
  std::vector<uint32_t> inputs;
  for (uint32_t position = 0; position < channels(); ++position) {
    if (order_.ChannelAt(config_, position).input()) inputs.push_back(position);
  }
  return inputs;
}

// A channel whose transform has changed is a new one: nothing learned about it still holds.
ChannelMap Pipeline::MapFrom(const Pipeline& old) const {
  const Positions old_positions = old.PositionsByName();
  const std::vector<v1::Transform> transforms = ChannelTransforms();
  const std::vector<v1::Transform> old_transforms = old.ChannelTransforms();
  ChannelMap map{std::vector(channels(), ChannelMap::kNone),
                 std::vector(old.channels(), ChannelMap::kNone)};
  for (uint32_t position = 0; position < channels(); ++position) {
    const auto found = old_positions.find(order_.ChannelAt(config_, position).name());
    if (found == old_positions.end() || old_transforms[found->second] != transforms[position])
      continue;
    map.sources[position] = found->second;
    map.targets[found->second] = position;
  }
  return map;
}

void Pipeline::AddRows(const Rows& rows, Events& events, RowHook after_row) {
  rarities_.clear();
  std::visit(
      [&](auto values) {
        for (size_t row = 0; row < values.size() / channels(); ++row) {
          Load(values.subspan(row * channels(), channels()));
          const size_t earlier = events.size();
          Step(rows.times.empty() ? std::nullopt : std::optional(FromNanos(rows.times[row])),
               events);
          after_row(std::span(events).subspan(earlier));
        }
      },
      rows.values);
}

template <typename T>
void Pipeline::Load(std::span<const T> values) {
  const std::span<double> row = baseline_.next_row();
  if (!order_.is_config_order()) {
    std::ranges::transform(order_.columns(), row.begin(),
                           [&](uint32_t column) { return values[column]; });
  } else if constexpr (std::is_same_v<T, float>) {
    Widen(values, row.data());
  } else {
    std::ranges::copy(values, row.begin());
  }
}

void Pipeline::Step(std::optional<Time> time, Events& events) {
  for (const uint32_t position : maintenance_.Excluded(timeline_.rows(), time))
    baseline_.Exclude(position);
  const double gap_rows = timeline_.AddRow(time);
  if (time) FollowPace();
  baseline_.Step({time, gap_rows});
  if (!baseline_.relinked().empty()) detectors_.Relearn(baseline_.relinked());
  detectors_.Update(baseline_, calibration_.wild_channels());
  Crossings crossings = calibration_.Step(threshold_, !alarms_.idle());
  for (Crossing& crossing : crossings.detectors)
    crossing.finding = detectors_.Take(crossing.detector, crossing.leaders);
  const bool warm = timeline_.rows() > config_.settings().warmup();
  float surprise = warm ? calibration_.surprise() : 0;
  if (!warm) crossings = {};
  const std::vector<Breach> breaches = FindBreaches(warm, surprise);
  if (!crossings.empty() || !breaches.empty() || !alarms_.idle()) {
    Apply(alarms_.Step(crossings, breaches, threshold_, relearn_rows_), events);
    surprise = std::max(surprise, alarms_.ongoing_surprise());
  }
  rarity_ = rarities_.emplace_back(ToRarity(surprise));
  if (trace_)
    trace_->AddRow(baseline_.history(View::kResidual)[0], time, warm ? &calibration_ : nullptr,
                   threshold_, rarity_);
}

std::vector<Breach> Pipeline::FindBreaches(bool warm, float& surprise) {
  std::vector<Breach> breaches(std::from_range, baseline_.breaches());
  peers_.Step(baseline_.values(), breaches);
  if (!warm) breaches.clear();
  for (Breach& breach : breaches) breach.surprise -= kBreachCharge;
  replacements_.Step(baseline_.values(), timeline_.rows(), threshold_, breaches);
  limits_.Check(baseline_, timeline_.rows() - 1, breaches);
  for (const Breach& breach : breaches) surprise = std::max(surprise, breach.surprise);
  std::erase_if(breaches, [&](const Breach& breach) { return breach.surprise <= threshold_; });
  return breaches;
}

void Pipeline::Apply(Outcome outcome, Events& events) {
  events.append_range(outcome.events | std::views::as_rvalue);
  if (!outcome.ended.empty()) {
    baseline_.Relearn(outcome.new_normal);
    peers_.Accept(outcome.new_normal);
    detectors_.Relearn(outcome.new_normal);
    baseline_.Forget(outcome.ended);
    calibration_.EndAlarm(outcome.ended,
                          outcome.new_normal.empty() ? Ending::kOver : Ending::kNewNormal);
    // A wide event has touched more channels than it names.
    if (outcome.ended.size() > std::max<size_t>(channels() / 10, 2)) {
      outcome.ended.resize(channels());
      std::ranges::iota(outcome.ended, 0);
    }
    detectors_.Forget(outcome.ended);
  }
  if (!outcome.claims) return;
  baseline_.Hold(std::move(outcome.claims->held));
  detectors_.LeaveOut(outcome.claims->reported);
}

// Turns the settings that are spans into rows.
void Pipeline::FollowPace() {
  const v1::Settings& settings = config_.settings();
  const auto rows_in = [&](double seconds) { return timeline_.RowsIn(seconds).value_or(0); };
  double relearn = std::max(kDefaultRelearnRows, rows_in(kShortestRelearnSeconds));
  if (const auto longest = timeline_.RowsIn(kLongestRelearnSeconds)) {
    relearn = std::min(relearn, std::max(*longest, kFewestRelearnRows));
  }
  relearn_rows_ = learned() ? timeline_.RowsIn(settings.relearn_after()).value_or(relearn)
                            : std::numeric_limits<double>::infinity();

  const double by_default =
      std::min(std::max(kDefaultFalseAlarmRows, rows_in(kShortestFalseAlarmSeconds)),
               timeline_.RowsIn(kLongestFalseAlarmSeconds).value_or(INFINITY));
  const double every = std::max<double>(
      timeline_.RowsIn(settings.false_alarm_every()).value_or(by_default), kMinFalseAlarmRows);
  const bool is_first_pace = timeline_.rows() == 2;
  if (!is_first_pace && std::abs(every - every_rows_) <= kPaceTolerance * every) return;
  every_rows_ = every;
  threshold_ = static_cast<float>(std::log(every));
}

void Pipeline::Accept(const Relearn& command, Events& events) {
  Apply(alarms_.Accept(command.alarm_id), events);
}

v1::Series Pipeline::Expect(size_t column) const {
  const v1::Channel& channel = config_.channels(static_cast<int>(column));
  const Expectation expectation = baseline_.Expect(order_.PositionOf(column));
  v1::Series series;
  series.set_name(channel.name());
  if (const v1::Transform transform = TransformOf(channel); transform != v1::TRANSFORM_NONE) {
    series.set_transform(Words(v1::Transform_Name(transform), "TRANSFORM_"));
    std::ranges::replace(*series.mutable_transform(), ' ', '-');
  }
  series.set_level(expectation.level);
  series.set_spread(expectation.spread);
  return series;
}

std::vector<size_t> Pipeline::GoneFor(const v1::Span& span, double least_rows) const {
  const double rows = std::max(timeline_.RowsIn(span).value_or(INFINITY), least_rows);
  std::vector<size_t> gone;
  for (uint32_t position = 0; position < channels(); ++position) {
    if (baseline_.absences().gap(position) >= rows) gone.push_back(order_.columns()[position]);
  }
  return gone;
}

void Pipeline::StartTrace(uint64_t most_rows, size_t columns) {
  trace_ = std::make_unique<Trace>(channels(), calibration_.sources(), timeline_.rows(), most_rows,
                                   columns);
}

v1::Overview Pipeline::Overview(std::span<const v1::Alarm> alarms) const {
  v1::Overview overview;
  *overview.mutable_status() = Status();
  overview.set_timezone(config_.settings().timezone());
  *overview.mutable_maintenance() = config_.maintenance();
  for (const v1::Verdict& verdict : config_.verdicts()) {
    if (!verdict.has_until_row())
      (*overview.mutable_verdicts())[verdict.alarm().id()] = verdict.kind();
  }
  if (trace_) *overview.mutable_trace() = trace_->Draw(config_, order_, calibration_);
  const auto positions = alarms.empty() || !trace_ ? Positions() : PositionsByName();
  for (const v1::Alarm& alarm : alarms) {
    v1::AlarmSummary& summary = *overview.add_alarms();
    *summary.mutable_alarm() = WithClearest(alarm, kSummarisedChannels);
    summary.set_headline(Headline(alarm));
    if (alarm.has_closed_row()) summary.set_ending(CloseReasonText(alarm.close_reason()));
    summary.set_channels(CountChannels(alarm));
    std::set<size_t> bands;
    for (const v1::NamedChannel& channel : alarm.channels()) {
      if (const auto found = positions.find(channel.name()); found != positions.end())
        bands.insert(trace_->BandOf(found->second));
    }
    summary.mutable_bands()->Assign(bands.begin(), bands.end());
  }
  return overview;
}

void Pipeline::DescribeRoutines(v1::StreamStatus& status) const {
  if (!learned()) return;
  const auto name = [&](uint32_t position) { return order_.ChannelAt(config_, position).name(); };
  for (const Habit& habit : baseline_.habits()->all() | std::views::take(kMostListed))
    *status.add_routines() = RoutineOf(habit, name(habit.channel));
  for (const Companions::Link& link :
       baseline_.companions()->links() | std::views::take(kMostListed - status.routines_size())) {
    v1::Routine& routine = *status.add_routines();
    routine.set_channel(name(link.channel));
    for (const uint32_t source : link.companions()) routine.add_companions(name(source));
  }
}

v1::StreamStatus Pipeline::Status() const {
  v1::StreamStatus status;
  baseline_.Describe(status);
  DescribeRoutines(status);
  status.set_rarity(rarity_);
  for (size_t i = 0; i < calibration_.sources(); ++i) {
    if (!calibration_.running(i)) continue;
    v1::DetectorStatus& detector = *status.add_detectors();
    detector.set_name(std::string(calibration_.name(i)));
    detector.set_score(std::max(calibration_.surprise(i), 0.F));
    detector.set_threshold(threshold_);
  }
  alarms_.Describe(status);
  status.set_rows(timeline_.rows());
  status.set_channels(channels());
  status.set_false_alarm_every_rows(every_rows_);
  if (const auto time = timeline_.last_time()) *status.mutable_last_time() = ToTimestamp(*time);

  const std::vector<Waiting> waiting = baseline_.WaitingChannels();
  status.set_waiting_channels(waiting.size());
  for (const Waiting& one : waiting) {
    if (status.waiting_size() == kMostListed) break;
    v1::WaitingChannel& channel = *status.add_waiting();
    channel.set_name(order_.ChannelAt(config_, one.channel).name());
    channel.set_values_seen(one.values_seen);
    channel.set_values_needed(one.values_needed);
    channel.set_constant(one.constant);
  }

  const auto rows = static_cast<double>(timeline_.rows());
  const auto warmup = static_cast<double>(config_.settings().warmup());
  status.set_warmup_progress(rows < warmup ? rows / warmup : 1);
  if (status.alarms() > 0 && rows > warmup) {
    status.set_observed_alarm_every_rows((rows - warmup) / static_cast<double>(status.alarms()));
  }
  // A constant channel is watched: its first move is an alarm.
  const bool blind =
      waiting.size() == channels() && std::ranges::none_of(waiting, &Waiting::constant);
  status.set_state(!status.open_alarm_ids().empty() ? v1::STATE_ALARM
                   : rows < warmup || blind         ? v1::STATE_WARMING_UP
                                                    : v1::STATE_OK);
  return status;
}

v1::Decisions Pipeline::Decisions() const {
  const v1::Decisions scanned =
      DecideChannels(config_.settings().prior(), baseline_.history(View::kResidual), channels());
  v1::Decisions decisions = scanned;
  for (int position = 0; position < scanned.channels_size(); ++position) {
    const auto column = static_cast<int>(order_.columns()[position]);
    *decisions.mutable_channels(column) = scanned.channels(position);
    decisions.mutable_channels(column)->set_rarity(
        std::min<double>(ToRarity(calibration_.ChannelSurprise(position)), rarity_));
    decisions.mutable_channels(column)->set_name(config_.channels(column).name());
  }
  return decisions;
}

void Pipeline::Persist(Archive& archive) {
  archive.Version("monitor", 2);
  archive("every_rows", every_rows_)("relearn_rows", relearn_rows_)("rarity", rarity_);
  archive("timeline", timeline_)("baseline", baseline_)("detectors", detectors_)("alarms", alarms_);
  if (archive.Has("peers")) archive("peers", peers_);
  if (archive.Has("replacements")) {
    archive("replacements", replacements_);
  } else {
    replacements_.TakeAllAsKnown();
  }
  archive("calibration", calibration_);
  threshold_ = static_cast<float>(std::log(every_rows_));
}

}  // namespace lockstep
