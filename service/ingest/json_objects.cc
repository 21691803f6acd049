#include "service/ingest/json_objects.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <string_view>

#include "service/ingest/message.h"
#include "service/ingest/records.h"

namespace lockstep {
namespace {

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxKeyBytes = 1024;
constexpr std::string_view kBetweenObjects = " \t\r\n,[]";
// Numbers stay text, which keeps every digit of a time. Python writes NaN, so that is taken too.
constexpr unsigned kParseFlags = rapidjson::kParseStopWhenDoneFlag |
                                 rapidjson::kParseNumbersAsStringsFlag |
                                 rapidjson::kParseNanAndInfFlag;

// A handler for RapidJSON's reader.
class Flattener {
 public:
  Flattener(JsonKeys& keys, std::vector<std::string>& cells) : keys_(keys), cells_(cells) {}

  bool Null() { return Put(""); }
  bool Bool(bool value) { return Put(value ? "1" : "0"); }
  bool String(const char* text, size_t size, bool /*copy*/) { return Put({text, size}); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) { return Put({text, size}); }
  // With kParseFlags, the reader never calls these.
  static bool Int(int /*value*/) { return false; }
  static bool Uint(unsigned /*value*/) { return false; }
  static bool Int64(int64_t /*value*/) { return false; }
  static bool Uint64(uint64_t /*value*/) { return false; }
  static bool Double(double /*value*/) { return false; }
  bool Key(const char* text, size_t size, bool /*copy*/) { return Name({text, size}); }
  bool StartObject() { return Enter(false); }
  bool StartArray() { return Enter(true); }
  bool EndObject(size_t /*members*/) { return Leave(); }
  bool EndArray(size_t /*elements*/) { return Leave(); }

  const absl::Status& status() const { return status_; }

 private:
  struct Level {
    size_t path_bytes;
    bool is_array;
    size_t elements = 0;
  };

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
    if (!cells_[column_].empty()) return Fail(Invalid("the key {} comes twice", Excerpt(path_)));
    cells_[column_] = text;
    return true;
  }

  JsonKeys& keys_;
  std::vector<std::string>& cells_;
  std::vector<Level> levels_;
  std::string path_;
  size_t column_ = SIZE_MAX;
  absl::Status status_;
};

}  // namespace

bool StartsWithJsonObject(Input& input) {
  std::string_view start = input.Peek(1024).substr(0, 1024);
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const size_t first = start.find_first_not_of(" \t\r\n[");
  return first != std::string_view::npos && start[first] == '{';
}

void SkipToJsonObject(Input& input, uint64_t& lines) {
  for (std::string_view text; !(text = input.Peek(1)).empty(); input.Skip(1)) {
    if (kBetweenObjects.find(text.front()) == std::string_view::npos) return;
    lines += text.front() == '\n' ? 1 : 0;
  }
}

absl::StatusOr<bool> ReadJsonObject(Input& input, JsonKeys& keys, uint64_t& lines,
                                    std::vector<std::string>& cells) {
  std::string_view text = input.Peek(1);
  if (text.empty()) return false;
  if (text.front() != '{')
    return Invalid("expected a JSON object, not {}", Excerpt(text.substr(0, text.find('\n'))));
  while (true) {
    cells.resize(keys.names.size());
    for (std::string& cell : cells) cell.clear();
    Flattener flattener(keys, cells);
    const std::string_view allowed = text.substr(0, kMaxRecordBytes);
    rapidjson::MemoryStream stream(allowed.data(), allowed.size());
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kParseFlags>(stream, flattener);
    if (!flattener.status().ok()) return flattener.status();
    if (!result.IsError()) {
      lines += std::ranges::count(text.substr(0, stream.Tell()), '\n');
      input.Skip(stream.Tell());
      return true;
    }
    // Where its line has no end yet, the fault may be that the rest is still to be read.
    const bool may_be_cut = text.find('\n', result.Offset()) == std::string_view::npos;
    if (text.size() >= kMaxRecordBytes && result.Offset() >= kMaxRecordBytes / 2) {
      return Invalid("the object is longer than {} MiB", kMaxRecordBytes >> 20);
    }
    const size_t seen = text.size();
    if (may_be_cut && seen < kMaxRecordBytes) text = input.Peek(2 * seen);
    if (text.size() > seen) continue;
    if (may_be_cut && input.growing()) return false;
    return Invalid("character {} of the object: {}", result.Offset() + 1,
                   rapidjson::GetParseError_En(result.Code()));
  }
}

}  // namespace lockstep
