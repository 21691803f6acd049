// `lockstep test` and `lockstep select`: questions about one vector, with no server.
#include "client/cli/vectors.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/flags.h"
#include "client/cli/terminal.h"
#include "client/cli/vector_file.h"
#include "client/cli/wording.h"
#include "service/base/message.h"
#include "service/options/settings.h"
#include "service/stats/selection.h"
#include "service/stats/tester.h"

namespace lockstep {
namespace {

constexpr char kClassHeading[] = "The class of sets";

template <typename Options>
struct Question {
  VectorFile file;
  Options options;
  bool json = false;
};

Flag LengthsFlag(std::string name, std::string help,
                 google::protobuf::RepeatedField<uint32_t>& target) {
  return {.name = std::move(name),
          .value_name = "AxB...",
          .help = std::move(help),
          .set =
              [&target](const std::string& text) {
                const auto lengths = ParseIndices(text);
                if (lengths.ok()) target.Assign(lengths->begin(), lengths->end());
                return lengths.status();
              },
          .heading = kClassHeading};
}

absl::Status SetSets(const std::string& path, v1::SetClass& set_class) {
  const auto sets = ReadIndexSets(path);
  if (!sets.ok()) return ErrorAt(path, sets.status());
  for (const auto& set : *sets) {
    set_class.add_sets()->mutable_indices()->Assign(set.begin(), set.end());
  }
  return absl::OkStatus();
}

// "3-6", "9": the runs of a rising list.
std::vector<std::string> Ranges(const google::protobuf::RepeatedField<uint32_t>& indices) {
  std::vector<std::string> ranges;
  for (int first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(indices[first])
                                   : std::format("{}-{}", indices[first], indices[last]));
  }
  return ranges;
}

std::string PValueText(const v1::TestResult& result) {
  if (result.p_value_method() == v1::TestResult::METHOD_MONTE_CARLO) {
    return std::format("{:.3g}, from {}", result.p_value(),
                       Counted(result.simulations(), "simulation"));
  }
  const bool exact = result.p_value_method() == v1::TestResult::METHOD_EXACT;
  return std::format("{}{:.3g}", exact ? "" : "at most ", result.p_value());
}

void PrintResult(const v1::TestResult& result, v1::TestKind test) {
  PrintLine(result.reject() ? "Rejected: the vector is not independent N(0,1) noise."
                            : "Not rejected: the vector may be independent N(0,1) noise.");
  PrintLine(Field(TestName(test), std::format("{:.6g}", result.statistic())));
  if (result.has_threshold()) {
    PrintLine(Field("threshold", std::format("{:.6g}", result.threshold())));
  }
  PrintLine(Field("p-value", PValueText(result)));
  if (result.set().empty()) return;
  PrintLine(Field("set", Listed(Ranges(result.set()), std::identity())));
}

absl::Status Test(const Question<v1::TestOptions>& question) {
  std::optional<Tester> tester;
  return ReadVectors(question.file, [&](std::span<const double> values) {
    if (!tester) {
      absl::StatusOr<Tester> made = Tester::Create(question.options, values.size());
      if (!made.ok()) return made.status();
      tester = *std::move(made);
    }
    const absl::StatusOr<v1::TestResult> result = tester->Test(values);
    if (!result.ok()) return result.status();
    question.json ? PrintJson(*result) : PrintResult(*result, question.options.test());
    return FlushResults();
  });
}

absl::Status SetTau(const std::string& text, v1::SelectOptions& options) {
  v1::TauEstimator estimator = v1::TAU_ESTIMATOR_UNSPECIFIED;
  if (double tau = 0; absl::SimpleAtod(text, &tau)) {
    options.set_tau(tau);
  } else if (v1::TauEstimator_Parse("TAU_ESTIMATOR_" + absl::AsciiStrToUpper(text), &estimator)) {
    options.set_tau_estimator(estimator);
  } else {
    return Invalid("expected a number, count or mmle, not {}", Excerpt(text));
  }
  return absl::OkStatus();
}

absl::Status SetNoise(const std::string& text, v1::SelectOptions& options) {
  if (double noise = 0; absl::SimpleAtod(text, &noise)) {
    options.set_noise(noise);
  } else if (absl::AsciiStrToLower(text) == "estimate") {
    options.set_estimate_noise(true);
  } else {
    return Invalid("expected a number or estimate, not {}", Excerpt(text));
  }
  return absl::OkStatus();
}

void PrintSelection(const v1::Selection& selection, std::span<const double> values) {
  PrintLine(std::format("Selected {} of {}; Benjamini-Hochberg selects {}.",
                        selection.selected_count(), Counted(values.size(), "coordinate"),
                        selection.bh_selected_count()));
  PrintLine(Field("tau", std::format("{:.3g}", selection.tau())));
  PrintLine(Field("noise", std::format("{:.4g}", selection.noise())));
  PrintLine(Field("cut", std::format("|x| > {:.4g}", selection.cut())));
  std::vector<const v1::Coordinate*> chosen;
  for (const v1::Coordinate& coordinate : selection.coordinates()) {
    if (coordinate.selected() || coordinate.bh_selected()) chosen.push_back(&coordinate);
  }
  if (chosen.empty()) return;
  std::ranges::stable_sort(chosen, std::greater(), &v1::Coordinate::weight);
  PrintLine("    index       value  weight  posterior mean  selected by");
  for (const v1::Coordinate* one : chosen) {
    const char* by = !one->selected() ? "BH" : one->bh_selected() ? "both" : "rule";
    PrintLine(std::format("{:>9}{:>12.5g}{:>8.3f}{:>16.5g}  {}", one->index(), values[one->index()],
                          one->weight(), one->posterior_mean(), by));
  }
}

absl::Status Select(const Question<v1::SelectOptions>& question) {
  return ReadVectors(question.file, [&](std::span<const double> values) {
    const absl::StatusOr<v1::Selection> selection = SelectSignals(values, question.options);
    if (!selection.ok()) return selection.status();
    question.json ? PrintJson(*selection) : PrintSelection(*selection, values);
    return FlushResults();
  });
}

// Otherwise the later of --tau and --signals would silently win.
void AllowOneSparsity(Flag& flag, const v1::SelectOptions& options) {
  flag.set = [set = flag.set, &options](const std::string& text) {
    if (options.sparsity_case() == v1::SelectOptions::SPARSITY_NOT_SET) return set(text);
    return Invalid("give --tau or --signals, not both");
  };
}

}  // namespace

std::vector<Flag> SetClassFlags(v1::SetClass& sets) {
  std::vector<Flag> flags = SettingsFlags(sets, kClassHeading);
  FlagNamed(flags, "--kind").name = "--class";
  flags.push_back(LengthsFlag(
      "--shape", "The grid of the hypercubes, such as 32x32. The last axis varies fastest.",
      *sets.mutable_shape()));
  flags.push_back(LengthsFlag("--sides", "A hypercube's sides. Default: equal sides that make k.",
                              *sets.mutable_sides()));
  flags.push_back({.name = "--sets",
                   .value_name = "FILE",
                   .help = "Explicit sets: one per line, as indices from 0.",
                   .set = [&sets](const std::string& path) { return SetSets(path, sets); },
                   .heading = kClassHeading});
  return flags;
}

std::string TestName(v1::TestKind test) {
  std::string name = Words(v1::TestKind_Name(test), "TEST_KIND_");
  std::ranges::replace(name, ' ', '-');
  return name;
}

Command TestCommand() {
  const auto question = std::make_shared<Question<v1::TestOptions>>();
  Command command{"test",
                  "Test one vector for a correlated set, with no server.",
                  {JsonFlag(question->json)},
                  [question] { return Test(*question); }};
  command.Add(SettingsFlags(question->options, "Options"));
  FlagNamed(command.flags, "--test").use = Flag::Use::kRequired;
  command.Add(SetClassFlags(*question->options.mutable_set_class()));
  command.Add(VectorFileFlags(question->file));
  return command;
}

Command SelectCommand() {
  const auto question = std::make_shared<Question<v1::SelectOptions>>();
  v1::SelectOptions& options = question->options;
  Command command{
      "select",
      "Say which coordinates of one vector are signals, with no server.",
      {JsonFlag(question->json),
       {"--tau", "VALUE|count|mmle",
        "How common signals are, up to 1. count: the share of values beyond sqrt(2 log n). "
        "mmle (default): the maximum of the marginal likelihood.",
        [&options](const std::string& text) { return SetTau(text, options); }},
       {"--noise", "VALUE|estimate",
        "The noise's standard deviation; estimate takes it from the median of |x|. Default: 1.",
        [&options](const std::string& text) { return SetNoise(text, options); }}},
      [question] { return Select(*question); }};
  command.Add(SettingsFlags(options, "Options"));
  for (const char* name : {"--tau", "--signals"}) {
    AllowOneSparsity(FlagNamed(command.flags, name), options);
  }
  command.Add(VectorFileFlags(question->file));
  return command;
}

}  // namespace lockstep
