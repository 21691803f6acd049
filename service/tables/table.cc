#include "service/tables/table.h"

#include <array>
#include <string_view>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/tables/csv/long_table.h"
#include "service/tables/csv/wide_table.h"
#include "service/tables/filters.h"
#include "service/tables/json/objects.h"
#include "service/tables/npy_table.h"
#include "service/tables/read_ahead.h"

namespace lockstep {
namespace {

struct OtherFormat {
  std::string_view signature;
  std::string_view advice;
};

constexpr std::array kOtherFormats = {
    OtherFormat{kGzipSignature, "gzip is read only once, and not over HTTP; unpack it first"},
    OtherFormat{"PK\x03\x04",
                "a workbook is read only as a file named to scan or send, and other zip files not "
                "at all; save it as CSV"},
    OtherFormat{"\xd0\xcf\x11\xe0", ".xls files are not read; save it as .xlsx or CSV"},
    OtherFormat{
        "PAR1\x15",
        "Parquet is read through pandas: lockstep.scan(pandas.read_parquet(path)) in Python"},
    OtherFormat{"\x28\xb5\x2f\xfd", "zstd files are not read; pipe it through zstdcat and give -"},
    OtherFormat{"\xfd"
                "7zXZ",
                "xz files are not read; pipe it through xzcat and give -"},
};

void SkipLines(Input& input, uint64_t lines) {
  for (std::string_view text; lines > 0 && !(text = input.Peek(1)).empty();) {
    const size_t end = text.find('\n');
    lines -= end != std::string_view::npos ? 1 : 0;
    input.Skip(end != std::string_view::npos ? end + 1 : text.size());
  }
}

absl::StatusOr<std::unique_ptr<Table>> OpenText(Input input, const TableOptions& options) {
  for (const OtherFormat& format : kOtherFormats) {
    if (input.Peek(format.signature.size()).starts_with(format.signature))
      return Invalid("{}", format.advice);
  }
  if (absl::Status status = DecodeText(input, options.encoding); !status.ok()) return status;
  SkipLines(input, options.skipped_lines);
  if (StartsWithJsonNumbers(input))
    return Invalid(
        R"(a JSON array of numbers names no channel; give objects, such as {{"heat": 71.5}})");
  absl::StatusOr<TableLayout> layout = FindLayout(input, options);
  // A logger may not have written its first row yet.
  while (!layout.ok() && input.growing() && IsTooShort(layout.status()) &&
         !options.stop.stop_requested()) {
    WaitForGrowth();
    layout = FindLayout(input, options);
  }
  if (!layout.ok()) return layout.status();
  if (options.interval > 0s && !layout->time) return Invalid("--interval needs a file with times");
  // Rows without times are known by their file's content, so each file is a table of its own.
  if (input.growing() && !layout->time) input.file().EndWhenReplaced();
  const bool gathers = layout->gathered;
  auto rows = std::make_unique<RowParser>(std::move(input), *std::move(layout), options);
  return gathers ? OpenLongTable(std::move(rows), options) : OpenWideTable(std::move(rows));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenTable(const std::string& path,
                                                 const TableOptions& options) {
  absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return file.status();
  if (options.follow) file->Follow();
  Input input(*std::move(file));
  while (input.Peek(kNpySignature.size()).size() < kNpySignature.size() && input.growing() &&
         !options.stop.stop_requested())
    WaitForGrowth();
  if (input.Peek(kGzipSignature.size()).starts_with(kGzipSignature)) Gunzip(input);
  const bool is_npy = input.Peek(kNpySignature.size()).starts_with(kNpySignature);
  if (!input.status().ok()) return input.status();
  if (!is_npy) {
    const bool is_whole_file = input.FractionRead().has_value();
    absl::StatusOr<std::unique_ptr<Table>> table = OpenText(std::move(input), options);
    if (table.ok() && is_whole_file) return ReadAhead(*std::move(table));
    return table;
  }
  if (options.follow || options.interval > 0s)
    return Invalid("--follow and --interval need CSV or JSON Lines, not .npy");
  return OpenNpyTable(std::move(input));
}

absl::StatusOr<std::unique_ptr<Table>> ParseTable(std::string text, const TableOptions& options) {
  return OpenText(Input(std::move(text)), options);
}

}  // namespace lockstep
