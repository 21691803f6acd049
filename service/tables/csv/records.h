// Splits CSV or JSON into records of cells.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/tables/csv/plain_lines.h"
#include "service/tables/input.h"
#include "service/tables/json/objects.h"

namespace lockstep {

inline constexpr size_t kMaxRecordBytes = 32 << 20;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Dialect {
  char separator = ',';
  // '\n' also covers CR LF.
  char newline = '\n';
  // Only for JSON.
  std::shared_ptr<JsonKeys> keys;
};

// It may have used up more of the input than it has given.
class RecordReader {
 public:
  RecordReader(Input& input, Dialect dialect);

  // Moves to the next record that has a cell with something in it. False at the end of the input
  // and after an error.
  bool Next();

  // A followed file's faults must not end the watch on it, so there they become notes.
  absl::Status Tolerate(absl::Status fault, std::string_view remedy);
  std::vector<std::string> TakeNotes();

  // Unquoted, trimmed and padded. Valid until the next call of Next.
  std::span<const std::string_view> cells() const { return cells_; }
  // The records after this one that are already split, empty ones included.
  size_t records_ahead() const { return plain_.size() - next_plain_; }
  std::span<const std::string_view> cells_ahead(size_t i) const { return plain_[next_plain_ + i]; }
  // How many records came before this one, empty ones included.
  uint64_t records_before() const { return records_split_ - 1; }
  // Where the record starts, counted from 1.
  uint64_t line() const { return line_; }
  const absl::Status& status() const { return input_.status().ok() ? status_ : input_.status(); }

 private:
  bool SplitNextLine();
  bool SplitNextObject();
  std::string_view NextLine();
  bool SplitMoreLines();
  void SplitQuoted(std::string_view line);
  void PadUnquoted();

  Input& input_;
  Dialect dialect_;
  std::span<const std::string_view> cells_;
  PlainLines plain_;
  size_t next_plain_ = 0;
  std::vector<std::string> unquoted_;
  std::string padded_;
  std::vector<std::string_view> padded_cells_;
  uint64_t records_split_ = 0;
  uint64_t line_ = 0;
  uint64_t lines_read_ = 0;
  absl::Status status_;
  std::vector<std::string> notes_;
  uint64_t untold_faults_ = 0;
};

struct TextRecord {
  uint64_t line = 0;
  std::vector<std::string> cells;
};

// The first records of a file, from which its layout is worked out. JSON's keys come first, as
// line 0.
struct Sample {
  Dialect dialect;
  std::vector<TextRecord> records;
  // Whether there may be more.
  bool partial = false;
};

// Looks ahead without using up any input. Finds the separator unless one is given.
absl::StatusOr<Sample> PeekSample(Input& input, std::optional<char> separator);

// Shows `visit` each record until it returns false, and goes back to the start. It shows nothing of
// a pipe that is followed.
absl::Status LookAhead(Input& input, const Dialect& dialect,
                       const std::function<bool(const RecordReader&)>& visit);

// Cells become names in the API, which takes only UTF-8.
absl::Status CheckUtf8(std::string_view cell, uint64_t line);

}  // namespace lockstep
