// A command-line flag of either program, and the values that flags take.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

struct Flag {
  enum class Use { kOptional, kRequired, kRepeated };

  // "--name", or "NAME" for an argument that is given by position.
  std::string name;
  // Stands for the value in the help. A "--name" without one is a switch.
  std::string value_name;
  std::string help;
  // Takes the text that the user gave; an error says what was expected.
  std::function<absl::Status(const std::string&)> set;
  Use use = Use::kOptional;
  // The title that the help lists it under.
  std::string heading = "Options";
};

std::function<absl::Status(const std::string&)> StoreIn(std::string& target);
std::function<absl::Status(const std::string&)> StoreCountIn(std::optional<uint64_t>& target);

// Each use adds to the list.
Flag ListFlag(std::string name, std::string value_name, std::string help,
              std::vector<std::string>& target);
Flag SwitchFlag(std::string name, std::string help, bool& target);

// By a key such as false_alarm_every. An error lists the keys.
absl::StatusOr<const Flag*> FindFlag(const std::vector<Flag>& flags, const std::string& key);

// Sets a flag for each parameter of a URL. An error names the parameter.
absl::Status SetParameters(const std::vector<Flag>& flags,
                           const std::multimap<std::string, std::string>& parameters);

// A whole number, which may be written 10000, 10,000, 10_000 or 1e4.
absl::StatusOr<uint64_t> ParseCount(const std::string& text);

// The position of `text` among the lower-case `choices`, in any letter case.
absl::StatusOr<size_t> ParseChoice(const std::string& text,
                                   const std::vector<std::string>& choices);

}  // namespace lockstep
