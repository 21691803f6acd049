// `lockstep select`: says which coordinates of one vector are signals, with no server.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <format>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/input/vector_file.h"
#include "client/cli/render/terminal.h"
#include "client/cli/render/wording.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/stats/selection.h"

namespace lockstep::cli {
namespace {

struct SelectQuestion {
  VectorFile file;
  v1::SelectOptions options;
  bool json = false;
};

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

absl::Status Select(const SelectQuestion& question) {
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

Command SelectCommand() {
  const auto question = std::make_shared<SelectQuestion>();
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

}  // namespace lockstep::cli
