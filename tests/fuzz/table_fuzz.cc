// Any bytes as a file: the reader gives whole rows in time order, or an error.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "service/tables/table.h"

namespace lockstep {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void ReadAll(const std::string& path, const TableOptions& options) {
  const auto opened = OpenTable(path, options);
  if (!opened.ok()) return;
  Table& table = **opened;
  const size_t width = table.channels().size();
  Require(width > 0);
  std::optional<int64_t> previous;
  while (const std::optional<Rows> rows = table.Next(3).value_or(std::nullopt)) {
    const size_t count = CountRows(*rows, width);
    Require(count > 0 &&
            std::visit([](auto values) { return values.size(); }, rows->values) == count * width);
    Require(rows->times.size() == (table.has_times() ? count : 0));
    for (const int64_t time : rows->times) {
      Require(previous < time);
      previous = time;
    }
  }
  table.TakeNotes();
}

}  // namespace
}  // namespace lockstep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const int file = memfd_create("table", 0);
  lockstep::Require(write(file, data, size) == static_cast<ssize_t>(size));
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  lockstep::ReadAll(path, {});
  lockstep::ReadAll(path, {.timezone = "Europe/Paris", .interval = std::chrono::minutes(1)});
  close(file);
  return 0;
}
