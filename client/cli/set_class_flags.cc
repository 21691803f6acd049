#include "client/cli/set_class_flags.h"

#include <string>
#include <utility>
#include <vector>

#include "client/cli/flags.h"
#include "client/cli/input/vector_file.h"
#include "service/base/errors.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

constexpr char kClassHeading[] = "The class of sets";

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

}  // namespace lockstep::cli
