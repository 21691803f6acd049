#include "service/tables/csv/wide_table.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/ingest/gatherer.h"
#include "service/tables/row_order.h"

namespace lockstep {
namespace {

// A long-form file that is sorted by channel may show itself only when the second channel starts.
class LabelRuns {
 public:
  bool GoesBack(std::string_view label, Time time) {
    const bool relabelled = label != label_;
    if (relabelled && rows_ > RowSorter::kWindowRows) {
      const Time middle = Midpoint(start_, end_);
      if (end_ > start_ ? time < middle : time > middle) return true;
    }
    if (relabelled) label_ = label;
    if (relabelled) rows_ = 0;
    if (rows_++ == 0) start_ = time;
    end_ = time;
    return false;
  }

 private:
  std::string label_;
  size_t rows_ = 0;
  Time start_;
  Time end_;
};

class WideTable final : public Table {
 public:
  explicit WideTable(std::unique_ptr<RowParser> parser)
      : parser_(std::move(parser)),
        layout_(parser_->layout()),
        sorter_(Now()),
        notes_(layout_.notes) {
    for (const size_t column : layout_.channel_columns) channels_.push_back(layout_.names[column]);
    notes_.insert(notes_.begin(), Summary(layout_, channels_));
  }

  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return layout_.time.has_value(); }
  bool growing() const override { return parser_->growing(); }
  uint64_t lines_before_header() const override { return parser_->lines_before_header(); }
  uint64_t mistimed_rows() const override { return sorter_.mistimed_rows(); }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    batch_.values.clear();
    batch_.times.clear();
    for (size_t count = 0; count < max_rows; ++count) {
      const absl::StatusOr<bool> found = layout_.time ? NextInTimeOrder() : NextOldest();
      if (!found.ok()) return found.status();
      if (!*found) break;
      batch_.values.insert(batch_.values.end(), row_.values.begin(), row_.values.end());
      if (layout_.time) batch_.times.push_back(ToNanos(row_.time));
    }
    if (batch_.values.empty()) return std::nullopt;
    return batch_.View();
  }

  std::optional<double> FractionRead() const override {
    return stack_ ? std::nullopt : parser_->FractionRead();
  }

  std::vector<std::string> TakeNotes() override {
    std::ranges::move(parser_->TakeNotes(), std::back_inserter(notes_));
    return std::exchange(notes_, {});
  }

 private:
  // These put the next row in row_, and return false at the end.
  absl::StatusOr<bool> NextInTimeOrder() {
    while (!at_end_ && !sorter_.full()) {
      absl::StatusOr<bool> found = NextOldest();
      if (!found.ok()) return found;
      if (*found) {
        sorter_.Add(std::exchange(row_, {}));
      } else {
        at_end_ = true;
        std::ranges::move(sorter_.TakeNotes(), std::back_inserter(notes_));
      }
    }
    if (std::optional<FileRow> earliest = sorter_.Take()) {
      row_ = *std::move(earliest);
      return true;
    }
    at_end_ = !growing();
    sorter_.CatchUp(Now());
    return false;
  }

  absl::StatusOr<bool> NextOldest() {
    row_.values.resize(channels_.size());
    if (!layout_.time || !layout_.time->newest_first) return NextInFile();
    if (!stack_) {
      if (absl::Status status = StackAllRows(); !status.ok()) return status;
    }
    return stack_->Pop(row_);
  }

  absl::StatusOr<bool> NextInFile() {
    for (absl::StatusOr<bool> usable = false; !*usable;) {
      absl::StatusOr<bool> found = parser_->Next();
      if (!found.value_or(false)) return found;
      if (usable = parser_->ReadTime(row_.time); !usable.ok()) return usable;
    }
    row_.line = parser_->line();
    if (absl::Status status = parser_->ReadValues(row_.values.data()); !status.ok()) return status;
    const std::optional<size_t> label = layout_.label_column;
    if (!label || !layout_.time || growing() || !runs_.GoesBack(parser_->cell(*label), row_.time))
      return true;
    return Invalid("{}: time starts again under another name, as in long form; give --name-column",
                   parser_->Place(*label));
  }

  absl::Status StackAllRows() {
    stack_ = std::make_unique<RowStack>();
    while (true) {
      const absl::StatusOr<bool> found = NextInFile();
      if (!found.ok() || !*found) return found.status();
      if (absl::Status status = stack_->Push(row_); !status.ok()) return status;
    }
  }

  const std::unique_ptr<RowParser> parser_;
  const TableLayout& layout_;
  LabelRuns runs_;
  std::unique_ptr<RowStack> stack_;
  RowSorter sorter_;
  bool at_end_ = false;
  std::vector<std::string> channels_;
  std::vector<std::string> notes_;
  FileRow row_;
  GatheredRows batch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenWideTable(std::unique_ptr<RowParser> parser) {
  const std::optional<TimeColumn>& time = parser->layout().time;
  if (time && time->newest_first && parser->growing())
    return Invalid("--follow needs the newest row last");
  return std::make_unique<WideTable>(std::move(parser));
}

}  // namespace lockstep
