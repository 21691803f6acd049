#include "service/ingest/records.h"

#include <csv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "service/ingest/dates.h"
#include "service/ingest/message.h"
#include "service/ingest/numbers.h"

namespace lockstep {
namespace {

constexpr size_t kSampleBytes = 128 << 10;
constexpr int64_t kMinSampleLines = 32;
constexpr size_t kMaxSampleRecords = 500;

std::string_view Trim(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Whole lines: enough to get past a title, however wide the table is.
std::string_view PeekLines(Input& input, char newline) {
  for (size_t bytes = kSampleBytes;; bytes *= 2) {
    const std::string_view text = input.Peek(bytes).substr(0, bytes);
    if (text.size() < bytes) return text;
    if (std::ranges::count(text, newline) >= kMinSampleLines || bytes >= kMaxRecordBytes) {
      const size_t last = text.rfind(newline);
      return last == std::string_view::npos ? text : text.substr(0, last + 1);
    }
  }
}

// An error ends the sample early. If the dialect is the right one, reading will report it.
Sample SplitSample(std::string_view text, Dialect dialect) {
  Input input(text);
  RecordReader reader(input, dialect);
  Sample sample{dialect};
  while (sample.records.size() < kMaxSampleRecords && reader.Next()) {
    sample.records.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
  }
  return sample;
}

// The right separator sets the most values free; failing that, it splits the most records.
std::pair<size_t, size_t> Merit(const Sample& sample) {
  size_t values = 0;
  size_t split_records = 0;
  for (const Record& record : sample.records) {
    split_records += record.cells.size() > 1 ? 1 : 0;
    values += std::ranges::count_if(record.cells, [](const std::string& cell) {
      return LooksLikeNumber(cell) || ParseWrittenTime(cell).has_value();
    });
  }
  return {values, split_records};
}

}  // namespace

RecordReader::RecordReader(Input& input, Dialect dialect) : input_(input), dialect_(dialect) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (input_.Peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) {
    input_.Skip(kByteOrderMark.size());
  }
}

bool RecordReader::Next() {
  while (status().ok()) {
    line_ = lines_read_ + 1;
    const std::string_view line = NextLine();
    if (line.empty()) return false;
    cells_.clear();
    if (line.find('"') == std::string_view::npos) {
      SplitPlain(line);
    } else {
      SplitQuoted(line);
    }
    if (cells_.size() > kMaxRecordCells) {
      status_ = Invalid("line {} has more than {}", line_, Counted(kMaxRecordCells, "cell"));
    }
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) return status().ok();
  }
  return false;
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
  input_.Skip(length);
  ++lines_read_;
  return text.substr(0, length);
}

// Nearly every line of numbers comes this way, which is several times as fast as libcsv.
void RecordReader::SplitPlain(std::string_view line) {
  const char separator = dialect_.separator;
  const char* begin = line.data();
  for (const char& c : line) {
    if (c != separator) continue;
    cells_.push_back(Trim({begin, &c}));
    begin = &c + 1;
    if (cells_.size() > kMaxRecordCells) return;
  }
  cells_.push_back(Trim({begin, line.data() + line.size()}));
}

// A quoted cell may run over several lines.
void RecordReader::SplitQuoted(std::string_view line) {
  struct Parsed {
    std::vector<std::string>& cells;
    bool complete = false;
  } parsed{unquoted_};
  const auto add_cell = [](void* text, size_t size, void* context) {
    std::vector<std::string>& cells = static_cast<Parsed*>(context)->cells;
    if (cells.size() <= kMaxRecordCells) cells.emplace_back(Trim({static_cast<char*>(text), size}));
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
    if (parsed.complete) break;
    line = NextLine();
    bytes += line.size();
  }
  if (!parsed.complete) status_.Update(Invalid("line {} opens a quote that never closes", line_));
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

absl::StatusOr<Sample> PeekSample(Input& input, std::optional<char> separator) {
  const std::string_view start = input.Peek(kSampleBytes).substr(0, kSampleBytes);
  if (start.find('\0') != std::string_view::npos) {
    return Invalid("this is not CSV or .npy; if it is UTF-16 text, give --encoding UTF-16LE");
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
  if (!best.records.empty()) return best;
  RecordReader reader(input, best.dialect);
  reader.Next();
  return reader.status().ok() ? Invalid("the file is empty") : reader.status();
}

absl::Status CheckUtf8(std::string_view cell, uint64_t line) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(cell.data());
  UChar32 code = 0;
  for (size_t at = 0; at < cell.size() && code >= 0;) U8_NEXT(bytes, at, cell.size(), code);
  if (code >= 0) return absl::OkStatus();
  return Invalid("line {}: {} is not UTF-8; name the encoding, as in --encoding windows-1252", line,
                 Excerpt(cell));
}

}  // namespace lockstep
