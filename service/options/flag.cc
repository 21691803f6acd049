#include "service/options/flag.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"

namespace lockstep {

absl::Status SetParameters(const std::vector<Flag>& flags,
                           const std::multimap<std::string, std::string>& parameters) {
  for (const auto& [key, text] : parameters) {
    const absl::StatusOr<const Flag*> flag = FindFlag(flags, key);
    const absl::Status status = !flag.ok()     ? flag.status()
                                : IsUtf8(text) ? (*flag)->set(text)
                                               : Invalid("it is not UTF-8");
    if (!status.ok())
      return Invalid("parameter {}: {}", Excerpt(key), std::string(status.message()));
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> ParseCount(const std::string& text) {
  constexpr double kLargest = 1e15;
  std::string grouped = text;
  std::ranges::replace(grouped, '_', ',');
  const std::optional<double> number = ParseNumber(grouped, {.mark = '.', .grouped = true});
  if (!number || !(*number >= 0 && *number <= kLargest) || *number != std::floor(*number)) {
    return Invalid("expected a whole number, not {}", Excerpt(text));
  }
  return static_cast<uint64_t>(*number);
}

absl::StatusOr<size_t> ParseChoice(const std::string& text,
                                   const std::vector<std::string>& choices) {
  std::string spelling = absl::AsciiStrToLower(text);
  std::ranges::replace(spelling, '_', '-');
  const auto found = std::ranges::find(choices, spelling);
  if (found == choices.end()) {
    return Invalid("expected one of {}, not {}", absl::StrJoin(choices, ", "), Excerpt(text));
  }
  return found - choices.begin();
}

std::function<absl::Status(const std::string&)> StoreIn(std::string& target) {
  return [&target](const std::string& text) {
    target = text;
    return absl::OkStatus();
  };
}

std::function<absl::Status(const std::string&)> StoreCountIn(std::optional<uint64_t>& target) {
  return [&target](const std::string& text) {
    const absl::StatusOr<uint64_t> count = ParseCount(text);
    if (count.ok()) target = *count;
    return count.status();
  };
}

Flag ListFlag(std::string name, std::string value_name, std::string help,
              std::vector<std::string>& target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target](const std::string& text) {
            target.push_back(text);
            return absl::OkStatus();
          },
          Flag::Use::kRepeated};
}

Flag SwitchFlag(std::string name, std::string help, bool& target) {
  return {std::move(name), "", std::move(help), [&target](const std::string& text) {
            // In a URL, a switch has a value.
            const absl::StatusOr<size_t> choice =
                ParseChoice(text.empty() ? "true" : text, {"false", "true"});
            if (choice.ok()) target = *choice == 1;
            return choice.status();
          }};
}

absl::StatusOr<const Flag*> FindFlag(const std::vector<Flag>& flags, const std::string& key) {
  std::string name = "--" + key;
  std::ranges::replace(name, '_', '-');
  const auto flag = std::ranges::find(flags, name, &Flag::name);
  if (flag != flags.end()) return &*flag;
  std::vector<std::string> keys;
  for (const Flag& known : flags)
    std::ranges::replace(keys.emplace_back(known.name.substr(2)), '-', '_');
  return Invalid("there is no such key; expected one of {}", absl::StrJoin(keys, ", "));
}

}  // namespace lockstep
