// Reads a whole file through OpenTable.
#pragma once

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <variant>
#include <vector>

#include "service/tables/table.h"
#include "tests/support/scratch.h"

namespace lockstep {

// Stands for a missing value, since NaN equals nothing.
inline constexpr double kGap = -12345;
inline constexpr int64_t kSecond = 1'000'000'000;

struct Contents {
  std::vector<std::string> channels;
  std::vector<int64_t> times;
  std::vector<double> values;
  bool floats = false;
  std::string notes;
  std::string error;
};

inline Contents ReadPath(const std::string& path, const TableOptions& options = {}) {
  Contents contents;
  const auto table = OpenTable(path, options);
  contents.error = std::string(table.status().message());
  if (!table.ok()) return contents;
  contents.channels = (*table)->channels();
  while (true) {
    const auto batch = (*table)->Next(7);
    contents.error = std::string(batch.status().message());
    if (!batch.ok() || !batch->has_value()) break;
    const Rows& rows = **batch;
    contents.times.insert(contents.times.end(), rows.times.begin(), rows.times.end());
    contents.floats = std::holds_alternative<std::span<const float>>(rows.values);
    std::visit(
        [&contents](auto values) {
          for (const double x : values) contents.values.push_back(std::isnan(x) ? kGap : x);
        },
        rows.values);
  }
  for (const std::string& note : (*table)->TakeNotes()) contents.notes += note + "\n";
  return contents;
}

inline Contents Read(std::string_view bytes, const TableOptions& options = {}) {
  Scratch scratch;
  return ReadPath(scratch.Write(bytes), options);
}

// The reader must take all of the bytes.
inline Contents ReadThroughPipe(std::string_view bytes) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return {.error = "no pipe"};
  std::thread writer([bytes, end = ends[1]] {
    std::ofstream("/dev/fd/" + std::to_string(end), std::ios::binary) << bytes;
    close(end);
  });
  Contents contents = ReadPath("/dev/fd/" + std::to_string(ends[0]));
  close(ends[0]);
  writer.join();
  return contents;
}

}  // namespace lockstep
