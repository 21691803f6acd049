// Reads JSON objects as the records of a table: one to a line, or in one array.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "service/tables/input.h"

namespace lockstep {

// The columns. A nested key is a path, such as "cpu.user" or "load.0".
struct JsonKeys {
  std::vector<std::string> names;
  absl::flat_hash_map<std::string, size_t> columns;
  // Until it is closed, a new key makes a new column.
  bool closed = false;
  // After that, such keys are noted here.
  std::vector<std::string> unknown;
  // Whether a key that comes twice keeps its first value, and is no error.
  bool may_repeat = false;
};

// Whether the input begins with an object, or an array of them.
bool StartsWithJsonObject(Input& input);

// Whether it begins with an array of numbers, or of arrays of them, which would pass for CSV.
bool StartsWithJsonNumbers(Input& input);

// Passes what stands between objects, and adds its line ends to `lines`.
void SkipToJsonObject(Input& input, uint64_t& lines);

// The same for the object that follows, whose values go into `cells`. Booleans are 1 and 0, and
// null is empty. False if there is no whole object yet.
absl::StatusOr<bool> ReadJsonObject(Input& input, JsonKeys& keys, uint64_t& lines,
                                    std::vector<std::string>& cells);

}  // namespace lockstep
