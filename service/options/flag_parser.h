// Gives flags to CLI11. Only the two main files include it, since it is slow to compile.
#pragma once

#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <string>
#include <utility>

#include "service/options/flag.h"

namespace lockstep {

// Lists each flag on a line of its own, with its description wrapped below.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool positional) const override {
    constexpr size_t kWidth = 80;
    const std::string indent(5, ' ');
    std::string text = "  " + make_option_name(option, positional);
    if (!option->get_type_name().empty()) text += " " + option->get_type_name();
    std::string line = indent;
    for (const absl::string_view word : absl::StrSplit(option->get_description(), ' ')) {
      if (line.size() + word.size() >= kWidth) text += "\n" + std::exchange(line, indent);
      line += " " + std::string(word);
    }
    return text + "\n" + line + "\n";
  }
};

// The flag must outlive the parser.
inline void AddFlag(CLI::App& app, const Flag& flag) {
  const bool is_switch = flag.name.starts_with("--") && flag.value_name.empty();
  CLI::Option* option = is_switch ? app.add_flag(flag.name) : app.add_option(flag.name);
  option->description(flag.help)->type_name(flag.value_name)->group(flag.heading);
  option->required(flag.use == Flag::Use::kRequired);
  if (flag.use == Flag::Use::kRepeated) option->take_all();
  if (flag.use == Flag::Use::kRepeated && option->get_positional())
    option->expected(0, -1)->allow_extra_args();
  if (is_switch) option->disable_flag_override();
  option->each([&flag](const std::string& text) {
    const absl::Status status = flag.set(text);
    if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
  });
}

}  // namespace lockstep
