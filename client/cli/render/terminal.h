// Results go to standard output; progress, warnings and errors to standard error.
#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace lockstep::cli {

// One line of results, made printable.
void PrintLine(std::string_view line);
void PrintLines(const std::vector<std::string>& lines);
// One line of JSON.
void PrintJson(const google::protobuf::Message& message);
// Fails if any result could not be written.
absl::Status FlushResults();

// One line on standard error, made printable.
void Tell(std::string_view message);

// Says how far long work has come: in place on a terminal, and now and then in a log.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Update(uint64_t rows, std::optional<double> fraction);

 private:
  bool in_place_;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace lockstep::cli
