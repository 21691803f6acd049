#include "service/tables/row_order.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <string_view>

#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

constexpr size_t kMinBlockBytes = 256 << 10;

}  // namespace

void RowSorter::Tally::Add(const FileRow& row) {
  if (rows++ == 0 || row.line < first_line) first_line = row.line;
}

void RowSorter::Add(FileRow row) {
  auto place = waiting_.end();
  while (place != waiting_.begin() && place[-1].row.time > row.time) --place;
  const std::optional<Time> before = place == waiting_.begin() ? last_taken_ : place[-1].row.time;
  switch (CheckTime(row.time, before, now_)) {
    case TimeFault::kRepeats:
      return repeated_.Add(row);
    case TimeFault::kRunsBackwards:
      return misplaced_.Add(row);
    case TimeFault::kFarInFuture:
      return future_.Add(row);
    case TimeFault::kNone:
      break;
  }
  if (place == waiting_.end()) return waiting_.push_back({std::move(row)});

  for (auto later = place; later != waiting_.end(); ++later) {
    if (later->overtaken++ == 0) moved_.Add(later->row);
  }
  waiting_.insert(place, {std::move(row)});
  // A row with a mistyped year would otherwise wait here, and end the file.
  std::erase_if(waiting_, [this](const Waiting& waiting) {
    if (waiting.overtaken <= kWindowRows) return false;
    moved_.rows -= std::min<uint64_t>(moved_.rows, 1);
    misplaced_.Add(waiting.row);
    return true;
  });
}

std::optional<FileRow> RowSorter::Take() {
  if (waiting_.empty()) return std::nullopt;
  FileRow row = std::move(waiting_.front().row);
  waiting_.pop_front();
  last_taken_ = row.time;
  return row;
}

void RowSorter::CatchUp(Time now) {
  now_ = now;
  if (last_taken_ > now + kClockTolerance) last_taken_.reset();
}

std::vector<std::string> RowSorter::TakeNotes() {
  std::vector<std::string> notes;
  if (moved_.rows > 0)
    notes.push_back(std::format("put {} in time order", Counted(moved_.rows, "row")));
  const auto note_skipped = [&notes](const Tally& tally, std::string_view cause) {
    if (tally.rows == 0) return;
    notes.push_back(std::format("skipped {} {}, first on line {}", Counted(tally.rows, "row"),
                                cause, tally.first_line));
  };
  note_skipped(repeated_, "with a repeated time");
  note_skipped(misplaced_, std::format("more than {} rows out of time order", kWindowRows));
  note_skipped(future_, "dated more than a day in the future");
  told_mistimed_ = mistimed_rows();
  moved_ = repeated_ = misplaced_ = future_ = {};
  return notes;
}

absl::Status RowStack::Push(const FileRow& row) {
  if (block_.size() >= kMinBlockBytes) {
    if (!file_.ok()) file_ = File::Temporary();
    if (!file_.ok()) return file_.status();
    if (absl::Status status = file_->Append(block_); !status.ok()) return status;
    block_bytes_ = block_.size();
    ++blocks_in_file_;
    block_.clear();
  }
  const auto push = [this](const void* data, size_t size) {
    block_.insert(block_.end(), static_cast<const char*>(data),
                  static_cast<const char*>(data) + size);
  };
  push(&row.time, sizeof(row.time));
  push(&row.line, sizeof(row.line));
  push(row.values.data(), row.values.size() * sizeof(double));
  return absl::OkStatus();
}

absl::StatusOr<bool> RowStack::Pop(FileRow& row) {
  if (block_.empty()) {
    if (blocks_in_file_ == 0) return false;
    block_.resize(block_bytes_);
    absl::Status status = file_->ReadAt(--blocks_in_file_ * block_bytes_, block_);
    if (!status.ok()) return status;
  }
  const auto pop = [this](void* data, size_t size) {
    std::memcpy(data, &block_[block_.size() - size], size);
    block_.resize(block_.size() - size);
  };
  pop(row.values.data(), row.values.size() * sizeof(double));
  pop(&row.line, sizeof(row.line));
  pop(&row.time, sizeof(row.time));
  return true;
}

}  // namespace lockstep
