// Saves and restores state, with one function per part for both directions.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace lockstep {
namespace v1 {
class SavedPart;
}

// A stateful part has `void Persist(Archive&)`, which states its version and then lists its state:
//
//   archive.Version("node scan", 1);
//   archive(rows_, sums_, threshold_);
//
// An item is plain data, a message, another part, or a vector of any of those. A part is restored
// into an object built from the same config, so a vector must come back with the size that it
// has, unless it is listed through Resized. After a failure, further calls change nothing.
class Archive {
 public:
  enum Direction { kSave, kRestore };

  Archive(Direction direction, v1::SavedPart& part, absl::Status& status)
      : direction_(direction), part_(part), status_(status) {}

  bool restoring() const { return direction_ == kRestore && status_.ok(); }

  void Version(std::string_view name, uint32_t version);

  template <typename... Items>
  void operator()(Items&... items) {
    (Item(items), ...);
  }

  // For a vector whose size is part of the state. New elements start as copies of `blank`.
  template <typename T, typename Allocator>
  void Resized(std::vector<T, Allocator>& items, const T& blank = {}) {
    uint64_t size = items.size();
    Item(size);
    if (restoring() && Holds(size, kIsPlain<T> ? sizeof(T) : 0)) items.resize(size, blank);
    Item(items);
  }

  // Fails a restore whose values do not fit together.
  void Require(bool sound);

 private:
  template <typename T>
  static constexpr bool kIsPart = requires(T& part, Archive& archive) {
    part.Persist(archive);
  };
  template <typename T>
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<T> && !kIsPart<T>;

  template <typename T>
  void Item(T& item) {
    if constexpr (kIsPart<T>) {
      if (v1::SavedPart* part = NextPart()) {
        Archive inner(direction_, *part, status_);
        item.Persist(inner);
      }
    } else if constexpr (kIsPlain<T>) {
      Bytes(&item, sizeof(item));
    } else {
      Message(item);
    }
  }

  template <typename T, typename Allocator>
  void Item(std::vector<T, Allocator>& items) {
    if constexpr (kIsPlain<T>) {
      Bytes(items.data(), items.size() * sizeof(T));
    } else {
      for (T& item : items) Item(item);
    }
  }

  void Bytes(void* data, size_t size);
  void Message(google::protobuf::Message& message);
  std::string* NextField();
  v1::SavedPart* NextPart();
  // Whether what is left can hold `count` items, so that a bad size allocates nothing.
  bool Holds(uint64_t count, size_t plain_size);

  Direction direction_;
  v1::SavedPart& part_;
  absl::Status& status_;
  std::string_view name_ = "state";
  int fields_ = 0;
  int parts_ = 0;
};

}  // namespace lockstep
