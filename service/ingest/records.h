// Splits CSV or JSON into records of cells.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/ingest/input.h"
#include "service/ingest/json_objects.h"

namespace lockstep {

inline constexpr size_t kMaxRecordBytes = 32 << 20;
inline constexpr size_t kMaxRecordCells = 1 << 18;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Dialect {
  char separator = ',';
  // '\n' also covers CR LF.
  char newline = '\n';
  // Only for JSON.
  std::shared_ptr<JsonKeys> keys;
};

class RecordReader {
 public:
  RecordReader(Input& input, Dialect dialect);

  // Moves to the next record that has a cell with something in it. False at the end of the input
  // and after an error.
  bool Next();

  // A followed file's faults must not end the watch on it, so there they become notes.
  absl::Status Tolerate(absl::Status fault, std::string_view remedy);
  std::vector<std::string> TakeNotes();

  // Unquoted and trimmed. Valid until the next call of Next.
  const std::vector<std::string_view>& cells() const { return cells_; }
  // Where the record starts, counted from 1.
  uint64_t line() const { return line_; }
  const absl::Status& status() const { return input_.status().ok() ? status_ : input_.status(); }

 private:
  bool SplitNextLine();
  bool SplitNextObject();
  std::string_view NextLine();
  void AddCell(const char* begin, const char* end);
  void SplitPlain(std::string_view line);
  void SplitQuoted(std::string_view line);

  Input& input_;
  Dialect dialect_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_;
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
