#include "service/tables/csv/records.h"

#include <csv.h>

#include <algorithm>
#include <format>
#include <memory>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/numbers.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/tables/dates.h"

namespace lockstep {
namespace {

constexpr size_t kSampleBytes = 128 << 10;
constexpr int64_t kMinSampleLines = 32;
constexpr size_t kMaxSampleRecords = 500;

// Whole lines: enough to get past a title, however wide the table is.
std::string_view PeekLines(Input& input, char newline) {
  for (size_t bytes = kSampleBytes;; bytes *= 2) {
    const std::string_view text = input.Peek(bytes).substr(0, bytes);
    if (text.size() < bytes && !input.growing()) return text;
    if (text.size() < bytes || std::ranges::count(text, newline) >= kMinSampleLines ||
        bytes >= kMaxRecordBytes) {
      const size_t last = text.rfind(newline);
      return last == std::string_view::npos && !input.growing() ? text : text.substr(0, last + 1);
    }
  }
}

// An error ends the sample early. If the dialect is the right one, reading will report it.
Sample SplitSample(std::string_view text, Dialect dialect) {
  Input input{std::string(text)};
  RecordReader reader(input, dialect);
  Sample sample{std::move(dialect)};
  while (sample.records.size() < kMaxSampleRecords && reader.Next()) {
    sample.records.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
  }
  return sample;
}

// The right separator sets the most values free; failing that, it splits the most records.
std::pair<size_t, size_t> Merit(const Sample& sample) {
  size_t values = 0;
  size_t split_records = 0;
  for (const TextRecord& record : sample.records) {
    split_records += record.cells.size() > 1 ? 1 : 0;
    values += std::ranges::count_if(record.cells, [](const std::string& cell) {
      return LooksLikeNumber(cell) || ParseWrittenTime(cell).has_value();
    });
  }
  return {values, split_records};
}

// A file is searched for keys to its end. Those of a pipe must be in its first lines.
absl::StatusOr<Sample> PeekJsonSample(Input& input) {
  const Dialect dialect{.keys = std::make_shared<JsonKeys>()};
  Sample sample = SplitSample(PeekLines(input, '\n'), dialect);
  sample.partial = true;
  if (sample.records.empty() && input.growing()) return TooShort("the file is empty");
  if (input.seekable() || sample.records.empty()) {
    RecordReader reader(input, dialect);
    while (reader.Next() && input.seekable()) {
    }
    if (sample.records.empty() && !reader.status().ok()) return reader.status();
    if (sample.records.empty()) return Invalid("the file has no object with a value");
    input.Rewind();
  }
  dialect.keys->closed = true;
  for (TextRecord& record : sample.records) record.cells.resize(dialect.keys->names.size());
  sample.records.insert(sample.records.begin(), {0, dialect.keys->names});
  return sample;
}

}  // namespace

RecordReader::RecordReader(Input& input, Dialect dialect)
    : input_(input), dialect_(std::move(dialect)), plain_(dialect_.separator, dialect_.newline) {
  if (input_.Peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) {
    input_.Skip(kByteOrderMark.size());
  }
}

bool RecordReader::Next() {
  while (status().ok() && (dialect_.keys ? SplitNextObject() : SplitNextLine())) {
    ++records_split_;
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) return status().ok();
  }
  return false;
}

absl::Status RecordReader::Tolerate(absl::Status fault, std::string_view remedy) {
  constexpr size_t kMostTold = 5;
  if (fault.ok() || !input_.growing()) return fault;
  if (notes_.size() < kMostTold) {
    notes_.push_back(std::format("{}: {}", remedy, std::string(fault.message())));
  } else {
    ++untold_faults_;
  }
  return absl::OkStatus();
}

std::vector<std::string> RecordReader::TakeNotes() {
  if (untold_faults_ > 0)
    notes_.push_back("and passed over " + Counted(std::exchange(untold_faults_, 0), "more fault"));
  return std::exchange(notes_, {});
}

bool RecordReader::SplitNextObject() {
  SkipToJsonObject(input_, lines_read_);
  line_ = lines_read_ + 1;
  const absl::StatusOr<bool> found = ReadJsonObject(input_, *dialect_.keys, lines_read_, unquoted_);
  if (!found.ok()) {
    status_ = Tolerate(ErrorAt(std::format("line {}", line_), found.status()), "skipped a line");
    cells_ = {};
    return status_.ok() && !NextLine().empty();
  }
  for (const std::string& key : std::exchange(dialect_.keys->unknown, {})) {
    status_.Update(Tolerate(Invalid("line {}: the key {} is in none of the first objects; give "
                                    "those every key, as null if need be",
                                    line_, Excerpt(key)),
                            "left out a key"));
  }
  PadUnquoted();
  return *found;
}

[[gnu::always_inline]] inline bool RecordReader::SplitNextLine() {
  line_ = lines_read_ + 1;
  if (records_ahead() > 0) {
    ++lines_read_;
    cells_ = plain_[next_plain_++];
  } else if (!SplitMoreLines()) {
    return false;
  }
  if (cells_.size() > kMaxRecordCells) {
    status_ = Invalid("line {} has more than {}", line_, Counted(kMaxRecordCells, "cell"));
  }
  return true;
}

// With its line ending, so only the end of the input gives an empty one.
std::string_view RecordReader::NextLine() {
  size_t length = 0;
  std::string_view text;
  while ((text = input_.Peek(length + 1)).size() > length) {
    const size_t newline = text.find(dialect_.newline, length);
    length = newline == std::string_view::npos ? text.size() : newline + 1;
    if (length > kMaxRecordBytes) {
      status_ = Invalid("line {} is longer than {} MiB", lines_read_ + 1, kMaxRecordBytes >> 20);
      return {};
    }
    if (newline != std::string_view::npos) break;
  }
  // A line that is still being written waits for its end.
  if (length == 0 || (text[length - 1] != dialect_.newline && input_.growing())) return {};
  input_.Skip(length);
  ++lines_read_;
  return text.substr(0, length);
}

bool RecordReader::SplitMoreLines() {
  // Nearly all lines have no quotes and have been read to their end, and so need only one pass.
  input_.Skip(plain_.SplitSome(input_.Peek(0).substr(0, kMaxRecordBytes)));
  next_plain_ = 0;
  if (plain_.size() > 0) {
    ++lines_read_;
  } else if (const std::string_view line = NextLine(); line.empty()) {
    return false;
  } else if (line.find('"') == std::string_view::npos) {
    plain_.SplitOne(line);
  } else {
    SplitQuoted(line);
    return true;
  }
  cells_ = plain_[next_plain_++];
  return true;
}

// A quoted cell may run over several lines.
void RecordReader::SplitQuoted(std::string_view line) {
  struct Parsed {
    std::vector<std::string>& cells;
    bool complete = false;
  } parsed{unquoted_};
  const auto add_cell = [](void* text, size_t size, void* context) {
    std::vector<std::string>& cells = static_cast<Parsed*>(context)->cells;
    if (cells.size() <= kMaxRecordCells)
      cells.emplace_back(TrimCell({static_cast<char*>(text), size}));
  };
  const auto end_record = [](int, void* context) {
    static_cast<Parsed*>(context)->complete = true;
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, &csv_free);
  csv_set_delim(&parser, dialect_.separator);
  csv_set_blk_size(&parser, 1000);

  unquoted_.clear();
  for (size_t bytes = line.size(); !line.empty() && bytes <= kMaxRecordBytes;) {
    csv_parse(&parser, line.data(), line.size(), add_cell, end_record, &parsed);
    // The last line of a file may lack its ending.
    if (line.back() != dialect_.newline) csv_parse(&parser, "\n", 1, add_cell, end_record, &parsed);
    // In a followed file, a stray quote would swallow every line that has come since.
    if (parsed.complete || input_.growing()) break;
    line = NextLine();
    bytes += line.size();
  }
  if (!parsed.complete) {
    status_.Update(
        Tolerate(Invalid("line {} opens a quote that never closes", line_), "skipped a line"));
    unquoted_.clear();
  }
  PadUnquoted();
}

void RecordReader::PadUnquoted() {
  padded_.clear();
  for (const std::string& cell : unquoted_) padded_ += cell;
  padded_.append(kPaddingBytes, 0);
  padded_cells_.clear();
  const char* begin = padded_.data();
  for (const std::string& cell : unquoted_) {
    padded_cells_.emplace_back(begin, cell.size());
    begin += cell.size();
  }
  cells_ = padded_cells_;
}

absl::StatusOr<Sample> PeekSample(Input& input, std::optional<char> separator) {
  if (!separator && StartsWithJsonObject(input)) return PeekJsonSample(input);
  const std::string_view start = input.Peek(kSampleBytes).substr(0, kSampleBytes);
  if (start.find('\0') != std::string_view::npos) {
    return Invalid("this is not CSV, JSON or .npy; if it is UTF-16 text, give --encoding UTF-16LE");
  }
  const bool bare_returns = start.find('\n') == std::string_view::npos &&
                            start.substr(0, start.size() - 1).find('\r') != std::string_view::npos;
  const char newline = bare_returns ? '\r' : '\n';
  const std::string_view text = PeekLines(input, newline);
  if (!input.status().ok()) return input.status();

  Sample best = SplitSample(text, {separator.value_or(','), newline});
  // A tie goes against the comma, which may be a decimal mark.
  for (const char other : {'|', ';', '\t'}) {
    if (separator || text.find(other) == std::string_view::npos) continue;
    Sample candidate = SplitSample(text, {other, newline});
    if (Merit(candidate) >= Merit(best)) best = std::move(candidate);
  }
  best.partial =
      best.records.size() == kMaxSampleRecords || input.Peek(text.size() + 1).size() > text.size();
  if (!best.records.empty()) return best;
  if (input.growing()) return TooShort("the file is empty");
  RecordReader reader(input, best.dialect);
  reader.Next();
  return reader.status().ok() ? TooShort("the file is empty") : reader.status();
}

absl::Status LookAhead(Input& input, const Dialect& dialect,
                       const std::function<bool(const RecordReader&)>& visit) {
  if (!input.seekable()) {
    if (input.growing()) return absl::OkStatus();
    if (absl::Status status = input.MakeSeekable(); !status.ok()) return status;
  }
  RecordReader reader(input, dialect);
  while (reader.Next() && visit(reader)) {
  }
  input.Rewind();
  return reader.status();
}

absl::Status CheckUtf8(std::string_view cell, uint64_t line) {
  if (IsUtf8(cell)) return absl::OkStatus();
  return Invalid("line {}: {} is not UTF-8; name the encoding, as in --encoding windows-1252", line,
                 Excerpt(cell));
}

}  // namespace lockstep
