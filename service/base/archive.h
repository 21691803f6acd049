// Saves and restores state, with one function per part for both directions.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "service/base/channel_map.h"
#include "service/base/lanes.h"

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
//
// A change of channels is a save and a restore too: given a ChannelMap, whatever is listed through
// PerChannel, PerLane or Channels follows its channels, and new channels keep what they were built
// with.
class Archive {
 public:
  enum Direction { kSave, kRestore };

  Archive(Direction direction, v1::SavedPart& part, absl::Status& status,
          const ChannelMap* map = nullptr)
      : direction_(direction), part_(part), status_(status), map_(map) {}

  bool restoring() const { return direction_ == kRestore && status_.ok(); }
  bool failed() const { return !status_.ok(); }
  // Null unless the channels are changing.
  const ChannelMap* map() const { return map_; }

  // Returns the version of what is being saved or restored.
  uint32_t Version(std::string_view name, uint32_t version);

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

  // For `rows` rows of plain data, each with one item per channel and perhaps padding.
  template <typename T, typename Allocator>
  void PerChannel(std::vector<T, Allocator>& items, size_t rows = 1) {
    static_assert(kIsPlain<T>);
    if (map_ == nullptr) return Item(items);
    MoveColumns(items.data(), sizeof(T), rows, items.size() / rows);
  }

  // For blocks that consist of Lanes.
  template <typename Block>
  void PerLane(std::vector<Block>& blocks) {
    if (map_ == nullptr) return Item(blocks);
    MoveLanes(blocks.data(), sizeof(Block));
  }

  // For a list of positions, or of items that have a `channel`. Retired channels drop out.
  template <typename T>
  void Channels(std::vector<T>& items, size_t channels) {
    Resized(items);
    const auto position = [](T& item) -> auto& {
      if constexpr (std::is_integral_v<T>) {
        return item;
      } else {
        return item.channel;
      }
    };
    if (map_ != nullptr) {
      for (T& item : items) position(item) = map_->targets[position(item)];
      std::erase_if(items, [&](T& item) { return position(item) == ChannelMap::kNone; });
    }
    for (T& item : items) Require(position(item) < channels);
  }

  // While the channels change: the next vector of plain data, as it was saved.
  template <typename T>
  std::vector<T> Take() {
    std::vector<T> items(NextFieldSize() / sizeof(T));
    Item(items);
    return items;
  }

  // Fails a restore whose values do not fit together.
  void Require(bool sound);

 private:
  template <typename T>
  static constexpr bool kIsPart = requires(T& part, Archive& archive) { part.Persist(archive); };
  template <typename T>
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<T> && !kIsPart<T>;

  template <typename T>
  void Item(T& item) {
    if constexpr (kIsPart<T>) {
      if (v1::SavedPart* part = NextPart()) {
        Archive inner(direction_, *part, status_, map_);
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

  // Not every byte is a valid bool, and an optional's layout is the compiler's own affair.
  void Item(bool& item) {
    uint8_t byte = item ? 1 : 0;
    Item(byte);
    item = byte != 0;
  }

  template <typename T>
  void Item(std::optional<T>& item) {
    bool present = item.has_value();
    T value = item.value_or(T{});
    (*this)(present, value);
    item = present ? std::optional(value) : std::nullopt;
  }

  void Bytes(void* data, size_t size);
  void MoveColumns(void* items, size_t item_size, size_t rows, size_t width);
  void MoveLanes(void* blocks, size_t block_size);
  void Message(google::protobuf::Message& message);
  size_t NextFieldSize() const;
  std::string* NextField();
  v1::SavedPart* NextPart();
  // Whether what is left can hold `count` items, so that a bad size allocates nothing.
  bool Holds(uint64_t count, size_t plain_size);

  Direction direction_;
  v1::SavedPart& part_;
  absl::Status& status_;
  const ChannelMap* map_;
  std::string_view name_ = "state";
  int fields_ = 0;
  int parts_ = 0;
};

}  // namespace lockstep
