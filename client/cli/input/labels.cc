#include "client/cli/input/labels.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "service/base/errors.h"
#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/tables/npy_table.h"

namespace lockstep::cli {
namespace {

class LabelledTable final : public Table {
 public:
  LabelledTable(std::unique_ptr<Table> table, std::vector<std::string> names,
                std::vector<int64_t> times)
      : table_(std::move(table)), names_(std::move(names)), times_(std::move(times)) {}

  const std::vector<std::string>& channels() const override { return names_; }
  bool has_times() const override { return !times_.empty() || table_->has_times(); }
  std::optional<double> FractionRead() const override { return table_->FractionRead(); }
  std::vector<std::string> TakeNotes() override { return table_->TakeNotes(); }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    absl::StatusOr<std::optional<Rows>> next = table_->Next(max_rows);
    if (!next.ok() || times_.empty()) return next;
    std::optional<Rows>& rows = *next;
    const size_t count = rows ? CountRows(*rows, names_.size()) : 0;
    if (rows ? read_ + count > times_.size() : read_ < times_.size())
      return Invalid("--times has {}, but needs one per row", Counted(times_.size(), "time"));
    if (rows) rows->times = std::span(times_).subspan(read_, count);
    read_ += count;
    return next;
  }

 private:
  const std::unique_ptr<Table> table_;
  const std::vector<std::string> names_;
  const std::vector<int64_t> times_;
  size_t read_ = 0;
};

absl::StatusOr<std::vector<int64_t>> ReadRisingTimes(const std::string& path) {
  absl::StatusOr<Input> input = Input::Open(path);
  if (!input.ok()) return input.status();
  absl::StatusOr<std::vector<int64_t>> times = ReadNpyTimes(*input);
  if (times.ok() && std::ranges::adjacent_find(*times, std::greater_equal()) != times->end())
    return Invalid("each time must be later than the one before");
  return times;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> Labelled(std::unique_ptr<Table> table,
                                                const std::string& names_path,
                                                const std::string& times_path) {
  std::vector<std::string> names = table->channels();
  if (!names_path.empty()) {
    const absl::StatusOr<std::string> text = ReadWholeFile(names_path);
    if (!text.ok()) return text.status();
    names = absl::StrSplit(*text, absl::ByAnyChar("\r\n"), absl::SkipEmpty());
    if (names.size() != table->channels().size()) {
      return Invalid("it has {}, but {} has {}", Counted(table->channels().size(), "channel"),
                     names_path, Counted(names.size(), "name"));
    }
  }
  absl::StatusOr<std::vector<int64_t>> times = std::vector<int64_t>();
  if (!times_path.empty()) times = ReadRisingTimes(times_path);
  if (!times.ok()) return ErrorAt(times_path, times.status());
  return std::make_unique<LabelledTable>(std::move(table), std::move(names), *std::move(times));
}

}  // namespace lockstep::cli
