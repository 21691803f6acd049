#include "service/ingest/csv_table.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "service/ingest/header.h"
#include "service/ingest/layout.h"
#include "service/ingest/message.h"
#include "service/ingest/row_order.h"

namespace lockstep {
namespace {

// Gives the rows of data as they stand in the file.
class RowParser {
 public:
  RowParser(Input& input, const Layout& layout, TableOptions options)
      : layout_(layout), options_(std::move(options)), records_(input, layout.dialect) {
    if (layout.time) times_.emplace(layout.time->format);
  }

  // `row` must have a value for each channel. False at the end of the file.
  absl::StatusOr<bool> Next(FileRow& row) {
    while (records_.Next()) {
      if (!IsData()) continue;
      row.line = records_.line();
      absl::Status status = CheckWidth();
      if (status.ok()) status = ParseTime(row);
      if (status.ok()) status = ParseValues(row);
      if (!status.ok()) return status;
      return true;
    }
    if (!records_.status().ok()) return records_.status();
    return false;
  }

 private:
  bool IsData() const {
    const auto& cells = records_.cells();
    if (records_.line() < layout_.data_line) return false;
    if (cells.front().starts_with('#') && cells.size() < layout_.names.size()) return false;
    if (!layout_.time) return true;
    // Files that were joined end to end repeat their header.
    if (std::ranges::equal(cells, layout_.header)) return false;
    const auto is_missing = [](std::string_view cell) { return IsMissing(cell); };
    return !std::ranges::all_of(cells, is_missing);
  }

  absl::Status CheckWidth() const {
    const auto& cells = records_.cells();
    // The header may end in a separator that this row lacks, or the other way round.
    const size_t width = layout_.names.size();
    const size_t needed = layout_.names.back().empty() ? width - 1 : width;
    size_t filled = cells.size();
    while (filled > width && cells[filled - 1].empty()) --filled;
    if (filled >= needed && filled <= width) return absl::OkStatus();
    return Invalid("line {} has {}, but the table has {}", records_.line(), Counted(filled, "cell"),
                   Counted(needed, "column"));
  }

  absl::Status ParseTime(FileRow& row) {
    if (!layout_.time || !times_) return absl::OkStatus();
    const absl::StatusOr<int64_t> time =
        times_->Read(layout_.time->Text(records_.cells(), joined_));
    if (!time.ok()) return ErrorAt(Place(layout_.time->column), time.status());
    row.time = *time;
    return layout_.label_column ? CheckNotLongForm(records_.cells()[*layout_.label_column], row)
                                : absl::OkStatus();
  }

  // A long-form file that is sorted by channel shows itself only when the second channel starts.
  absl::Status CheckNotLongForm(std::string_view label, const FileRow& row) {
    const bool relabelled = label != label_;
    if (relabelled) label_ = label;
    if (relabelled && run_rows_ > RowSorter::kWindowRows) {
      const int64_t middle = std::midpoint(run_start_, run_end_);
      const bool goes_back = run_end_ > run_start_ ? row.time < middle : row.time > middle;
      if (goes_back) return LongFormError(row.line);
    }
    if (relabelled) run_rows_ = 0;
    if (run_rows_++ == 0) run_start_ = row.time;
    run_end_ = row.time;
    return absl::OkStatus();
  }

  absl::Status ParseValues(FileRow& row) const {
    const std::string_view* cells = records_.cells().data();
    const char mark = layout_.numbers.mark;
    // A number such as -999 may be a spelling of "missing".
    const bool numbers_are_values = options_.missing_spellings.empty();
    double* value = row.values.data();
    for (const size_t column : layout_.channel_columns) {
      const std::string_view cell = cells[column];
      if (!numbers_are_values || !ParseBareNumber(cell, mark, *value)) {
        const std::optional<double> other = IsMissing(cell, options_)
                                                ? std::numeric_limits<double>::quiet_NaN()
                                                : ParseNumber(cell, layout_.numbers);
        if (!other) return NotANumber(cell, column);
        *value = *other;
      }
      ++value;
    }
    return absl::OkStatus();
  }

  absl::Status NotANumber(std::string_view cell, size_t column) const {
    return Invalid("{}: {} is not a number; {}", Place(column), Excerpt(cell),
                   LooksLikeNumber(cell)
                       ? "its marks differ from those of the rows before, so see --decimal"
                       : "--missing reads it as no value, and --ignore leaves the column out");
  }

  std::string Place(size_t column) const {
    return fmt::format("line {}, column {} ({})", records_.line(), column + 1,
                       Excerpt(layout_.names[column]));
  }

  const Layout& layout_;
  TableOptions options_;
  RecordReader records_;
  std::optional<TimeReader> times_;
  std::string joined_;
  // The latest run of rows with one label.
  std::string label_;
  size_t run_rows_ = 0;
  int64_t run_start_ = 0;
  int64_t run_end_ = 0;
};

class CsvTable final : public Table {
 public:
  CsvTable(Input input, Layout layout, const TableOptions& options)
      : input_(std::move(input)),
        layout_(std::move(layout)),
        parser_(input_, layout_, options),
        sorter_(absl::GetCurrentTimeNanos()),
        notes_(layout_.notes) {
    for (const size_t column : layout_.channel_columns) channels_.push_back(layout_.names[column]);
  }

  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return layout_.time.has_value(); }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    values_.clear();
    times_.clear();
    for (size_t count = 0; count < max_rows; ++count) {
      const absl::StatusOr<bool> found = layout_.time ? NextInTimeOrder() : NextOldest();
      if (!found.ok()) return found.status();
      if (!*found) break;
      values_.insert(values_.end(), row_.values.begin(), row_.values.end());
      if (layout_.time) times_.push_back(row_.time);
    }
    if (values_.empty()) return std::nullopt;
    return Rows{std::span<const double>(values_), times_};
  }

  std::optional<double> FractionRead() const override {
    return stack_ ? std::nullopt : input_.FractionRead();
  }

  std::vector<std::string> TakeNotes() override { return std::exchange(notes_, {}); }

 private:
  // These two put the next row in row_, and return false at the end.
  absl::StatusOr<bool> NextInTimeOrder() {
    while (!ended_ && !sorter_.full()) {
      absl::StatusOr<bool> found = NextOldest();
      if (!found.ok()) return found;
      if (*found) {
        sorter_.Add(std::exchange(row_, {}));
      } else {
        ended_ = true;
        std::ranges::copy(sorter_.Notes(), std::back_inserter(notes_));
      }
    }
    std::optional<FileRow> earliest = sorter_.Take();
    if (!earliest) return false;
    row_ = *std::move(earliest);
    return true;
  }

  absl::StatusOr<bool> NextOldest() {
    row_.values.resize(channels_.size());
    if (!layout_.time || !layout_.time->newest_first) return parser_.Next(row_);
    if (!stack_) {
      if (absl::Status status = StackAllRows(); !status.ok()) return status;
    }
    return stack_->Pop(row_);
  }

  absl::Status StackAllRows() {
    absl::StatusOr<File> file = File::Temporary();
    if (!file.ok()) return file.status();
    stack_ = std::make_unique<RowStack>(*std::move(file));
    while (true) {
      const absl::StatusOr<bool> found = parser_.Next(row_);
      if (!found.ok() || !*found) return found.status();
      if (absl::Status status = stack_->Push(row_); !status.ok()) return status;
    }
  }

  Input input_;
  Layout layout_;
  RowParser parser_;
  std::unique_ptr<RowStack> stack_;
  RowSorter sorter_;
  bool ended_ = false;
  std::vector<std::string> channels_;
  std::vector<std::string> notes_;
  FileRow row_;
  std::vector<double> values_;
  std::vector<int64_t> times_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenCsvTable(Input input, const TableOptions& options) {
  if (absl::Status status = input.DecodeText(options.encoding); !status.ok()) return status;
  absl::StatusOr<Layout> layout = FindLayout(input, options);
  if (!layout.ok()) return layout.status();
  return std::make_unique<CsvTable>(std::move(input), *std::move(layout), options);
}

}  // namespace lockstep
