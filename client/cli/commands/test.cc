// `lockstep test`: tests one vector for a correlated set, with no server.
#include <format>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/input/vector_file.h"
#include "client/cli/render/terminal.h"
#include "client/cli/render/wording.h"
#include "client/cli/set_class_flags.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/stats/tester.h"

namespace lockstep::cli {
namespace {

struct TestQuestion {
  VectorFile file;
  v1::TestOptions options;
  bool json = false;
};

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

absl::Status Test(const TestQuestion& question) {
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

}  // namespace

Command TestCommand() {
  const auto question = std::make_shared<TestQuestion>();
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

}  // namespace lockstep::cli
