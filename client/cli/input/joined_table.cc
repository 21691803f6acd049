#include "client/cli/input/joined_table.h"

#include <algorithm>
#include <format>
#include <limits>
#include <unordered_map>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/ingest/gatherer.h"

namespace lockstep::cli {
namespace {

struct TablePart {
  std::string path;
  std::vector<std::string> channels;
  std::optional<int64_t> first_time;
};

class JoinedTable final : public Table {
 public:
  JoinedTable(std::vector<TablePart> parts, TableOpener open)
      : parts_(std::move(parts)), open_(std::move(open)) {
    for (const TablePart& part : parts_) {
      for (const std::string& name : part.channels) {
        if (places_.emplace(name, channels_.size()).second) channels_.push_back(name);
      }
    }
    for (const TablePart& part : parts_) {
      if (const size_t lacking = channels_.size() - part.channels.size(); lacking > 0)
        Note(part, std::format("lacks {} of the others", Counted(lacking, "channel")));
    }
  }

  const std::vector<std::string>& channels() const override { return channels_; }
  bool has_times() const override { return parts_.front().first_time.has_value(); }
  std::vector<std::string> TakeNotes() override { return std::exchange(notes_, {}); }

  std::optional<double> FractionRead() const override {
    const double within = table_ ? table_->FractionRead().value_or(0) : 0;
    return (static_cast<double>(part_) + within) / static_cast<double>(parts_.size());
  }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    batch_.values.clear();
    batch_.times.clear();
    while (batch_.values.empty()) {
      if (part_ == parts_.size()) return std::nullopt;
      const std::string& path = parts_[part_].path;
      if (absl::Status status = ReadSome(max_rows); !status.ok()) return ErrorAt(path, status);
    }
    return batch_.View();
  }

 private:
  absl::Status ReadSome(size_t max_rows) {
    const TablePart& part = parts_[part_];
    if (!table_) {
      absl::StatusOr<std::unique_ptr<Table>> table = open_(part.path);
      if (!table.ok()) return table.status();
      table_ = *std::move(table);
      if (table_->channels() != part.channels) return Invalid("it changed while it was read");
      columns_.clear();
      for (const std::string& name : part.channels) columns_.push_back(places_.at(name));
    }
    const absl::StatusOr<std::optional<Rows>> next = table_->Next(max_rows);
    if (!next.ok()) return next.status();
    if (const std::optional<Rows>& rows = *next) {
      Add(*rows);
      return absl::OkStatus();
    }
    for (const std::string& note : table_->TakeNotes()) Note(part, note);
    if (overlap_ > 0)
      Note(part, std::format("skipped {} within an earlier file", Counted(overlap_, "row")));
    overlap_ = 0;
    table_.reset();
    ++part_;
    return absl::OkStatus();
  }

  void Add(const Rows& all) {
    const size_t old = std::ranges::upper_bound(all.times, last_time_) - all.times.begin();
    overlap_ += old;
    const Rows rows = Slice(all, columns_.size(), old);
    const size_t count = CountRows(rows, columns_.size());
    batch_.values.assign(count * channels_.size(), std::numeric_limits<double>::quiet_NaN());
    std::visit(
        [&](auto values) {
          auto value = values.begin();
          for (size_t row = 0; row < count; ++row) {
            for (const size_t column : columns_)
              batch_.values[row * channels_.size() + column] = *value++;
          }
        },
        rows.values);
    batch_.times.assign_range(rows.times);
    if (!rows.times.empty()) last_time_ = rows.times.back();
  }

  void Note(const TablePart& part, const std::string& note) {
    notes_.push_back(part.path + ": " + note);
  }

  const std::vector<TablePart> parts_;
  const TableOpener open_;
  std::vector<std::string> channels_;
  std::unordered_map<std::string, size_t> places_;
  size_t part_ = 0;
  std::unique_ptr<Table> table_;
  // Where the open file's channels go.
  std::vector<size_t> columns_;
  int64_t last_time_ = std::numeric_limits<int64_t>::min();
  uint64_t overlap_ = 0;
  GatheredRows batch_;
  std::vector<std::string> notes_;
};

absl::StatusOr<TablePart> LookInto(const std::string& path, const TableOpener& open) {
  if (path == "-") return Invalid("standard input cannot be one of several files");
  const absl::StatusOr<std::unique_ptr<Table>> table = open(path);
  if (!table.ok()) return table.status();
  TablePart part{path, (*table)->channels()};
  const absl::StatusOr<std::optional<Rows>> first = (*table)->Next(1);
  if (!first.ok()) return first.status();
  const Rows rows = first->value_or(Rows());
  if ((*table)->has_times()) part.first_time = rows.times.empty() ? 0 : rows.times.front();
  return part;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> JoinTables(const std::vector<std::string>& paths,
                                                  TableOpener open) {
  std::vector<TablePart> parts;
  for (const std::string& path : paths) {
    absl::StatusOr<TablePart> part = LookInto(path, open);
    if (!part.ok()) return ErrorAt(path, part.status());
    if (!parts.empty() && part->first_time.has_value() != parts.front().first_time.has_value())
      return Invalid("only one of {} and {} has times", paths.front(), path);
    parts.push_back(*std::move(part));
  }
  std::ranges::stable_sort(parts, {}, &TablePart::first_time);
  return std::make_unique<JoinedTable>(std::move(parts), std::move(open));
}

}  // namespace lockstep::cli
