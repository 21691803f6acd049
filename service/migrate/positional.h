// Reads a part as 0.3.0 and earlier saved it, in order and without names, and names its items.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/v1/saved.pb.h"

namespace lockstep {

// How a struct's fields lay in memory: "a b*3 c.d" with a `unit` of 4 is a of 4 bytes, b of 12 and
// c.d of 4. A field called - is padding.
struct StructLayout {
  size_t unit = 0;
  std::string fields;
};

// Fields and parts were two lists, and each call takes the next of one of them.
class Positional {
 public:
  using Reader = std::function<void(Positional&)>;

  // Replaces `part` by what `read` makes of it.
  static void Convert(v1::SavedPart& part, const Reader& read);

  void SetVersion(uint32_t version) { named_.set_version(version); }

  // Numbers, or vectors of them. The names are parted by spaces.
  Positional& Values(std::string_view names);
  // A struct, or a vector of them.
  Positional& Structs(std::string_view name, const StructLayout& layout);
  // A vector that was saved after its size, of numbers if there is no layout.
  Positional& List(std::string_view name, const StructLayout& layout = {});
  // A value that was saved after whether it was there.
  Positional& Optional(std::string_view name, const StructLayout& layout = {});
  Positional& Part(std::string_view name, const Reader& read);
  // `count` parts, as one vector.
  Positional& Parts(std::string_view name, size_t count, const Reader& read);
  // Names what `read` takes as items of one new part.
  Positional& Group(std::string_view name, const Reader& read);

  // For items that need more than a name.
  std::string TakeField();
  uint64_t TakeNumber();
  v1::SavedPart& Add(std::string_view name, std::string bytes = "",
                     const StructLayout& layout = {});
  template <typename T>
  Positional& Put(std::string_view name, const std::vector<T>& numbers) {
    Add(name, Bytes(numbers));
    return *this;
  }
  template <typename T>
  static std::string Bytes(const std::vector<T>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
  }
  Positional& SkipFields(size_t count);
  Positional& SkipParts(size_t count);
  // The item that has already been given this name.
  const v1::SavedPart& Named(std::string_view name) const;
  size_t parts_left() const { return old_.parts_size() - parts_; }
  size_t fields_left() const { return old_.unnamed_fields_size() - fields_; }

 private:
  explicit Positional(v1::SavedPart& old) : old_(old) { named_.set_version(1); }
  v1::SavedPart TakePart(const Reader& read);

  v1::SavedPart& old_;
  v1::SavedPart named_;
  int fields_ = 0;
  int parts_ = 0;
};

}  // namespace lockstep
