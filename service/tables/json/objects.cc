#include "service/tables/json/objects.h"

#include <algorithm>
#include <boost/json.hpp>
#include <boost/json/basic_parser_impl.hpp>
#include <optional>
#include <string_view>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/tables/csv/records.h"

namespace lockstep {
namespace {

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxKeyBytes = 1024;
constexpr std::string_view kBetweenObjects = " \t\r\n,[]";

namespace json = boost::json;

// A handler for Boost.JSON's parser. Numbers stay text, which keeps every digit of a time.
class Flattener {
 public:
  using Text = json::string_view;
  using Error = json::error_code;
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  Flattener(JsonKeys& keys, std::vector<std::string>& cells) : keys_(keys), cells_(cells) {}

  bool on_null(Error&) { return Put(""); }
  bool on_bool(bool value, Error&) { return Put(value ? "1" : "0"); }
  bool on_int64(int64_t, Text text, Error&) { return Put(Whole(text)); }
  bool on_uint64(uint64_t, Text text, Error&) { return Put(Whole(text)); }
  bool on_double(double, Text text, Error&) { return Put(Whole(text)); }
  bool on_string(Text text, size_t, Error&) { return Put(Whole(text)); }
  bool on_key(Text text, size_t, Error&) { return Name(Whole(text)); }
  bool on_number_part(Text text, Error&) { return AddPart(text); }
  bool on_string_part(Text text, size_t, Error&) { return AddPart(text); }
  bool on_key_part(Text text, size_t, Error&) { return AddPart(text); }
  bool on_object_begin(Error&) { return Enter(false); }
  bool on_array_begin(Error&) { return Enter(true); }
  bool on_object_end(size_t, Error&) { return Leave(); }
  bool on_array_end(size_t, Error&) { return Leave(); }
  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

  const absl::Status& status() const { return status_; }

 private:
  struct Level {
    size_t path_bytes;
    bool is_array;
    size_t elements = 0;
  };

  bool AddPart(Text text) {
    parts_ += text;
    return true;
  }

  std::string Whole(Text last_part) { return std::exchange(parts_, {}).append(last_part); }

  bool Fail(absl::Status status) {
    status_ = std::move(status);
    return false;
  }

  bool Name(std::string_view key) {
    path_.resize(levels_.back().path_bytes);
    path_.append(levels_.size() > 1 ? "." : "").append(key);
    return path_.size() <= kMaxKeyBytes ||
           Fail(Invalid("the key {} is longer than {} bytes", Excerpt(path_), kMaxKeyBytes));
  }

  bool NameElement() {
    return levels_.empty() || !levels_.back().is_array ||
           Name(std::to_string(levels_.back().elements++));
  }

  bool Enter(bool is_array) {
    if (!NameElement()) return false;
    levels_.push_back({path_.size(), is_array});
    return levels_.size() <= kMaxDepth ||
           Fail(Invalid("it is nested more than {} deep", kMaxDepth));
  }

  bool Leave() {
    levels_.pop_back();
    return true;
  }

  bool Put(std::string_view text) {
    if (!NameElement()) return false;
    // Keys nearly always come in the same order.
    if (++column_ >= keys_.names.size() || keys_.names[column_] != path_) {
      const auto found = keys_.columns.find(path_);
      if (found == keys_.columns.end() && keys_.closed) {
        if (!text.empty()) keys_.unknown.push_back(path_);
        return true;
      }
      column_ = found != keys_.columns.end() ? found->second : keys_.names.size();
      if (column_ >= kMaxRecordCells)
        return Fail(Invalid("there are more than {}", Counted(kMaxRecordCells, "key")));
      if (keys_.columns.emplace(path_, column_).second) keys_.names.push_back(path_);
    }
    if (column_ >= cells_.size()) cells_.resize(column_ + 1);
    if (!cells_[column_].empty())
      return keys_.may_repeat || Fail(Invalid("the key {} comes twice", Excerpt(path_)));
    cells_[column_] = text;
    return true;
  }

  JsonKeys& keys_;
  std::vector<std::string>& cells_;
  std::vector<Level> levels_;
  std::string path_;
  std::string parts_;
  size_t column_ = SIZE_MAX;
  absl::Status status_;
};

constexpr size_t kLongestWord = 9;

std::string_view BareWord(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.front() == word.front() && text.starts_with(word)) return word;
  }
  return "";
}

// Copies the object that the input begins with, and returns its length there; nothing if the input
// ends first. Python writes NaN and Infinity, which are not JSON, so they are put in quotes.
std::optional<size_t> CopyObject(Input& input, std::string& object) {
  int depth = 0;
  bool in_string = false;
  char last_mark = 0;
  std::string_view text;
  for (size_t at = 0; at < kMaxRecordBytes; ++at) {
    if (at + kLongestWord >= text.size()) text = input.Peek(at + kLongestWord + 1);
    if (at >= text.size()) return std::nullopt;
    const char c = text[at];
    // A line that was cut short ends the object, and the parser says what is wrong.
    const bool goes_on = last_mark == '[' || last_mark == ',' || last_mark == ':';
    if (c == '\n' && (in_string || (!goes_on && text.substr(at + 1).starts_with('{')))) return at;
    if (const std::string_view word = in_string ? "" : BareWord(text.substr(at)); !word.empty()) {
      object.append(1, '"').append(word).append(1, '"');
      at += word.size() - 1;
    } else if (in_string && c == '\\') {
      object += text.substr(at++, 2);
    } else {
      object += c;
    }
    in_string ^= c == '"';
    if (in_string || c <= ' ') continue;
    last_mark = c;
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (depth == 0) return at + 1;
  }
  return kMaxRecordBytes;
}

// Room for some lines of comment.
constexpr size_t kPreambleBytes = 8 << 10;

bool IsComment(std::string_view text) { return text.starts_with('#') || text.starts_with('/'); }

}  // namespace

bool StartsWithJsonObject(Input& input) {
  std::string_view start = input.Peek(kPreambleBytes).substr(0, kPreambleBytes);
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  while (true) {
    start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n["), start.size()));
    if (!IsComment(start)) return start.starts_with('{');
    start.remove_prefix(std::min(start.find('\n'), start.size()));
  }
}

bool StartsWithJsonNumbers(Input& input) {
  std::string_view line = input.Peek(1024).substr(0, 1024);
  line = line.substr(0, line.find('\n'));
  return line.starts_with('[') && !StartsWithJsonObject(input) &&
         line.find_first_not_of("[]0123456789+-.eE, \t\r") == std::string_view::npos &&
         (line.find(']') == std::string_view::npos || line.starts_with("[[") ||
          line[line.find_last_not_of(", \t\r")] == ']');
}

void SkipToJsonObject(Input& input, uint64_t& lines) {
  bool in_comment = false;
  for (std::string_view text; !(text = input.Peek(1)).empty(); input.Skip(1)) {
    in_comment = text.front() != '\n' && (in_comment || IsComment(text));
    if (!in_comment && !kBetweenObjects.contains(text.front())) return;
    lines += text.front() == '\n' ? 1 : 0;
  }
}

absl::StatusOr<bool> ReadJsonObject(Input& input, JsonKeys& keys, uint64_t& lines,
                                    std::vector<std::string>& cells) {
  const std::string_view text = input.Peek(1);
  if (text.empty()) return false;
  if (text.front() != '{')
    return Invalid("expected a JSON object, not {}", Excerpt(text.substr(0, text.find('\n'))));
  std::string object;
  const std::optional<size_t> length = CopyObject(input, object);
  if (!length && input.growing()) return false;
  cells.resize(keys.names.size());
  for (std::string& cell : cells) cell.clear();
  json::parse_options options;
  options.max_depth = kMaxDepth + 1;
  json::basic_parser<Flattener> parser(options, keys, cells);
  json::error_code error;
  const size_t parsed = parser.write_some(false, object.data(), object.size(), error);
  if (!parser.handler().status().ok()) return parser.handler().status();
  if (error && length == kMaxRecordBytes)
    return Invalid("the object is longer than {} MiB", kMaxRecordBytes >> 20);
  if (error || !length)
    return Invalid("character {} of the object: {}", parsed + 1, error.message());
  lines += std::ranges::count(object, '\n');
  input.Skip(*length);
  return true;
}

}  // namespace lockstep
