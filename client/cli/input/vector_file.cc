#include "client/cli/input/vector_file.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <format>
#include <iterator>
#include <utility>
#include <variant>

#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/stats/checks.h"
#include "service/tables/csv/header.h"
#include "service/tables/filters.h"

namespace lockstep::cli {
namespace {

using Take = std::function<absl::Status(std::span<const double>)>;

constexpr size_t kBatchValues = 32 << 10;

absl::StatusOr<std::vector<size_t>> ChooseColumns(const std::vector<std::string>& names,
                                                  const std::string& wanted) {
  std::vector<size_t> columns;
  if (wanted.empty()) {
    for (size_t i = 0; i < names.size(); ++i) {
      // Here "t" is more likely a t statistic than a time.
      if (names.size() == 1 || names[i].size() <= 2 || !IsTimeName(names[i])) columns.push_back(i);
    }
    if (!columns.empty()) return columns;
    return Invalid("found only columns of times; see --column");
  }
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    found = std::ranges::find_if(
        names, [&](const std::string& name) { return absl::EqualsIgnoreCase(name, wanted); });
  }
  if (found != names.end()) return std::vector<size_t>(1, found - names.begin());
  return Invalid("no column of numbers is named {}; there are {}", Excerpt(wanted),
                 QuoteSome(names));
}

// Gives `take` the chosen columns of each row.
absl::Status ReadRows(Table& table, const std::vector<size_t>& columns, const Take& take) {
  const size_t width = table.channels().size();
  std::vector<double> row(columns.size());
  const auto take_all = [&](auto values) {
    absl::Status status;
    for (size_t first = 0; first < values.size() && status.ok(); first += width) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = values[first + columns[i]];
      status = take(row);
    }
    return status;
  };
  while (true) {
    const auto rows = table.Next(std::max<size_t>(1, kBatchValues / width));
    if (!rows.ok()) return rows.status();
    const std::optional<Rows>& batch = *rows;
    if (!batch) return absl::OkStatus();
    if (absl::Status status = std::visit(take_all, batch->values); !status.ok()) return status;
  }
}

absl::Status ReadTable(const VectorFile& file, const std::string& name, const Take& take) {
  // Indices must count the file's own rows, so times neither sort nor skip any.
  TableOptions options = file.table;
  options.time_column = "none";
  const auto table = OpenTable(file.path, options);
  if (!table.ok()) return table.status();
  for (const std::string& note : (*table)->TakeNotes()) Tell(std::format("{}: {}", name, note));
  const auto columns = ChooseColumns((*table)->channels(), file.column);
  if (!columns.ok()) return columns.status();

  if (columns->size() > 1) {
    Tell(std::format("{}: each row is a vector of {}; --column takes one column instead", name,
                     Counted(columns->size(), "value")));
    size_t number = 0;
    return ReadRows(**table, *columns, [&](std::span<const double> row) {
      const absl::Status status = take(row);
      ++number;
      return status.ok() ? status : ErrorAt(std::format("row {}", number - 1), status);
    });
  }
  std::vector<double> values;
  const absl::Status status = ReadRows(**table, *columns, [&](std::span<const double> row) {
    values.push_back(row[0]);
    return CheckVectorSize(values.size());
  });
  return status.ok() ? take(values) : status;
}

}  // namespace

std::vector<Flag> VectorFileFlags(VectorFile& file) {
  std::vector<Flag> flags = {
      {"FILE", "", kFileHelp, StoreIn(file.path), Flag::Use::kRequired},
      {"--column", "NAME",
       "The column that holds the vector. Default: the only column or, if there are several, each "
       "row is a vector.",
       StoreIn(file.column)}};
  std::ranges::copy_if(TableFlags(file.table), std::back_inserter(flags), [](const Flag& flag) {
    return !flag.name.starts_with("--time") && !flag.name.starts_with("--date") &&
           flag.name != "--name-column";
  });
  return flags;
}

absl::Status ReadVectors(const VectorFile& file, const Take& take) {
  const std::string name = file.path == "-" ? "standard input" : file.path;
  const absl::Status status = ReadTable(file, name, take);
  return status.ok() ? status : ErrorAt(name, status);
}

absl::StatusOr<std::vector<uint32_t>> ParseIndices(std::string_view text) {
  std::vector<uint32_t> indices;
  for (const absl::string_view word :
       absl::StrSplit(std::string(text), absl::ByAnyChar(",; \txX"), absl::SkipEmpty())) {
    const absl::StatusOr<uint64_t> index = ParseCount(std::string(word));
    if (!index.ok()) return index.status();
    if (*index > kMaxVectorSize) return Invalid("{} is past the end of any vector", *index);
    indices.push_back(*index);
  }
  return indices;
}

absl::StatusOr<std::vector<std::vector<uint32_t>>> ReadIndexSets(const std::string& path) {
  absl::StatusOr<Input> input = Input::Open(path);
  if (!input.ok()) return input.status();
  if (absl::Status status = DecodeText(*input, ""); !status.ok()) return status;
  const absl::StatusOr<Sample> sample = PeekSample(*input, ',');
  if (!sample.ok()) return sample.status();
  RecordReader records(*input, sample->dialect);
  std::vector<std::vector<uint32_t>> sets;
  size_t total = 0;
  while (records.Next()) {
    if (records.cells().front().starts_with("# ")) continue;
    std::vector<uint32_t> set;
    for (const std::string_view cell : records.cells()) {
      const auto indices = ParseIndices(cell);
      if (!indices.ok()) return ErrorAt(std::format("line {}", records.line()), indices.status());
      set.insert(set.end(), indices->begin(), indices->end());
    }
    total += set.size();
    if (absl::Status status = CheckIndexCount(total); !status.ok()) return status;
    if (!set.empty()) sets.push_back(std::move(set));
  }
  if (!records.status().ok()) return records.status();
  if (sets.empty()) return Invalid("expected one set of indices per line, but found none");
  return sets;
}

}  // namespace lockstep::cli
