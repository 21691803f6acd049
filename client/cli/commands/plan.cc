// `lockstep plan`: whether a correlated set can be detected at all, in one vector and in a stream.
#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "client/cli/render/wording.h"
#include "client/cli/set_class_flags.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/monitor/config.h"
#include "service/monitor/monitor.h"
#include "service/options/settings.h"
#include "service/stats/checks.h"
#include "service/stats/risk.h"
#include "service/stats/test_options.h"

namespace lockstep::cli {
namespace {

constexpr size_t kMaxCoordinates = 1 << 20;
// The bound compares every pair of explicit sets.
constexpr size_t kMaxExplicitSets = 2000;

constexpr size_t kStepsPerTest = 100'000'000;
constexpr size_t kFewestVectors = 40;
constexpr size_t kMostVectors = 4000;

constexpr size_t kStreamValues = 100'000'000;
constexpr size_t kFewestStreams = 5;
constexpr size_t kMostStreams = 100;
constexpr size_t kQuietRows = 100;
constexpr size_t kShortestHorizon = 400;
constexpr size_t kLongestHorizon = 2000;

struct PlanOptions {
  std::optional<uint64_t> n;
  // Only the class, rho and the seed.
  v1::TestOptions test;
  v1::Settings settings;
  bool json = false;
};

// What is to be detected.
struct Problem {
  const SetClass& sets;
  size_t n;
  double rho;
  uint64_t seed;
};

void AddTests(const Problem& problem, v1::TestOptions options, v1::Plan& plan) {
  for (int test = v1::TEST_KIND_SQUARED_SUM; test <= v1::TestKind_MAX; ++test) {
    options.set_test(static_cast<v1::TestKind>(test));
    const auto statistic = MakeStatistic(options, problem.n);
    if (!statistic.ok()) continue;
    const size_t runs =
        std::clamp(kStepsPerTest / (2 * (*statistic)->steps()), kFewestVectors, kMostVectors);
    const auto [risk, power] = SimulateRisk(**statistic, problem.sets, problem.n, problem.rho, runs,
                                            SeededRandom(problem.seed));
    v1::TestRisk& row = *plan.add_tests();
    row.set_test(options.test());
    row.set_risk(risk);
    row.set_power(power);
    row.set_simulations(runs);
  }
  std::ranges::stable_sort(*plan.mutable_tests(), {}, &v1::TestRisk::risk);
}

// Channels are named by their indices.
bool NamesAMember(const v1::AlarmEvent& event, const Indices& sorted_set) {
  if (event.kind() == v1::AlarmEvent::KIND_CLOSED) return false;
  return std::ranges::any_of(event.alarm().channels(), [&](const v1::NamedChannel& channel) {
    return std::ranges::binary_search(sorted_set, std::stoul(channel.name()));
  });
}

// The rows from the change to its alarm, counting both.
std::optional<size_t> RunStream(Monitor monitor, const Problem& problem, size_t horizon,
                                Random& random) {
  Indices set = problem.sets.Draw(random);
  std::ranges::sort(set);
  std::vector<double> row(problem.n);
  for (size_t rows = 1; rows <= kQuietRows + horizon; ++rows) {
    const bool changed = rows > kQuietRows;
    DrawNoise(row, random);
    if (changed) Correlate(row, set, problem.rho, random);
    for (const v1::AlarmEvent& event : monitor.Apply(Rows{std::span<const double>(row)})) {
      if (changed && NamesAMember(event, set)) return rows - kQuietRows;
    }
  }
  return std::nullopt;
}

absl::Status AddStream(const Problem& problem, const v1::Settings& settings, v1::Plan& plan) {
  if (problem.n > kMaxChannels) return absl::OkStatus();
  v1::StreamConfig config;
  for (size_t i = 0; i < problem.n; ++i) config.add_channels()->set_name(std::to_string(i));
  *config.mutable_settings() = settings;
  config.mutable_settings()->set_baseline(v1::BASELINE_STANDARD);

  const size_t affordable_rows = kStreamValues / problem.n;
  const size_t horizon =
      std::clamp(affordable_rows / kFewestStreams, kShortestHorizon, kLongestHorizon);
  Random random = SeededRandom(problem.seed);
  v1::StreamDelay& delay = *plan.mutable_stream();
  size_t runs = 0;
  size_t rows = 0;
  for (;
       runs < kFewestStreams || (runs < kMostStreams && rows + runs * kQuietRows < affordable_rows);
       ++runs) {
    absl::StatusOr<Monitor> monitor = Monitor::Create(config);
    if (!monitor.ok()) return monitor.status();
    const std::optional<size_t> found = RunStream(*std::move(monitor), problem, horizon, random);
    if (found) delay.set_detected_runs(delay.detected_runs() + 1);
    rows += found.value_or(horizon);
  }
  delay.set_runs(runs);
  delay.set_horizon_rows(horizon);
  delay.set_mean_rows(static_cast<double>(rows) / static_cast<double>(runs));
  return absl::OkStatus();
}

std::string StreamText(const v1::Plan& plan) {
  if (!plan.has_stream()) return "A stream cannot have this many channels.";
  const v1::StreamDelay& delay = plan.stream();
  if (delay.detected_runs() == delay.runs()) {
    return std::format("In a stream, the alarm takes {:.1f} rows (mean of {} simulated streams).",
                       delay.mean_rows(), delay.runs());
  }
  return std::format(
      "In a stream, the alarm takes over {:.0f} rows: {} of {} simulated streams had none in {}.",
      delay.mean_rows(), delay.runs() - delay.detected_runs(), delay.runs(),
      Counted(delay.horizon_rows(), "row"));
}

void PrintPlan(const v1::Plan& plan) {
  constexpr double kNearlyGuessing = 0.95;
  const v1::TestRisk& best = plan.tests(0);
  PrintLine(best.risk() > kNearlyGuessing
                ? "In one vector, every test here is hardly better than guessing."
                : std::format("In one vector, the best test here is {}, with a risk of {:.2f}.",
                              TestName(best.test()), best.risk()));
  PrintLine(std::format("No test has a risk below {:.2f}.", plan.risk_lower_bound()));
  PrintLine("Risk is the chance of a false alarm plus that of a miss; guessing has 1.");
  PrintLine("");
  PrintLine("  test          risk  power at level 0.05  simulations");
  for (const v1::TestRisk& row : plan.tests()) {
    PrintLine(std::format("  {:<12}{:>6.2f}{:>21.2f}{:>13}", TestName(row.test()), row.risk(),
                          row.power(), row.simulations()));
  }
  PrintLine("");
  PrintLine(StreamText(plan));
}

absl::Status Plan(const PlanOptions& options) {
  const size_t n = options.n.value_or(0);
  const v1::SetClass& set_class = options.test.set_class();
  absl::Status status = CheckLimit("n", n, kMaxCoordinates);
  status.Update(CheckLimit("the number of sets", set_class.sets_size(), kMaxExplicitSets));
  status.Update(CheckFraction("rho", options.test.rho()));
  if (options.settings.false_alarm_every().has_time()) {
    status.Update(Invalid("a plan has no times, so --false-alarm-every must be a number of rows"));
  }
  if (!status.ok()) return status;
  const auto sets = MakeSetClass(set_class, n);
  if (!sets.ok()) return sets.status();
  if ((*sets)->facts().k < 2) return Invalid("a correlated set has at least 2 coordinates");

  const Problem problem{**sets, n, options.test.rho(), options.test.seed()};
  v1::Plan plan;
  if (status = AddStream(problem, options.settings, plan); !status.ok()) return status;
  plan.set_risk_lower_bound(RiskLowerBound(problem.sets, problem.rho));
  AddTests(problem, options.test, plan);
  options.json ? PrintJson(plan) : PrintPlan(plan);
  return absl::OkStatus();
}

}  // namespace

Command PlanCommand() {
  const auto options = std::make_shared<PlanOptions>();
  std::vector<Flag> of_test = SettingsFlags(options->test, "Options");
  std::vector<Flag> of_stream = SettingsFlags(options->settings);
  Flag rho = FlagNamed(of_test, "--rho");
  rho.use = Flag::Use::kRequired;
  Command command{"plan",
                  "Say whether a correlated set can be detected, by which test, and how soon.",
                  {JsonFlag(options->json),
                   {"--n", "NUMBER", "The number of coordinates, or channels.",
                    StoreCountIn(options->n), Flag::Use::kRequired},
                   rho,
                   FlagNamed(of_test, "--seed"),
                   FlagNamed(of_stream, "--false-alarm-every")},
                  [options] { return Plan(*options); }};
  command.Add(SetClassFlags(*options->test.mutable_set_class()));
  return command;
}

}  // namespace lockstep::cli
