// Puts a file's rows into the order that a Monitor needs.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "service/base/file.h"
#include "service/base/time.h"

namespace lockstep {

struct FileRow {
  Time time;
  uint64_t line = 0;
  std::vector<double> values;
};

// Holds the latest rows back, so that one which is a little out of place can take its turn. Skips
// rows that are further out, repeat a time, or are far in the future.
class RowSorter {
 public:
  static constexpr size_t kWindowRows = 64;

  // `now` is the wall clock.
  explicit RowSorter(Time now) : now_(now) {}

  void Add(FileRow row);
  bool full() const { return waiting_.size() > kWindowRows; }
  // The earliest row held.
  std::optional<FileRow> Take();

  // For a growing file, once every row has been taken. If the last is ahead of the clock, earlier
  // ones are then let through, for the stream to judge.
  void CatchUp(Time now);
  uint64_t mistimed_rows() const { return told_mistimed_ + misplaced_.rows + future_.rows; }

  // What was moved and skipped since the last call.
  std::vector<std::string> TakeNotes();

 private:
  struct Waiting {
    FileRow row;
    // How many rows that came later have gone in front of it.
    size_t overtaken = 0;
  };
  struct Tally {
    void Add(const FileRow& row);

    uint64_t rows = 0;
    uint64_t first_line = 0;
  };

  Time now_;
  std::deque<Waiting> waiting_;
  std::optional<Time> last_taken_;
  Tally moved_;
  Tally repeated_;
  Tally misplaced_;
  Tally future_;
  uint64_t told_mistimed_ = 0;
};

// Gives rows of one width back last first. Most wait in a temporary file.
class RowStack {
 public:
  absl::Status Push(const FileRow& row);
  // `row` must have the width of those pushed. False once there are none left.
  absl::StatusOr<bool> Pop(FileRow& row);

 private:
  absl::StatusOr<File> file_;  // made when the first block is full
  // The top of the stack. The rest is in the file, in blocks of one size.
  std::vector<char> block_;
  size_t block_bytes_ = 0;
  uint64_t blocks_in_file_ = 0;
};

}  // namespace lockstep
