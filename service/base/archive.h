// Saves and restores state by name, with one function per part for both directions.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/base/channel_map.h"
#include "service/base/fields.h"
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
//   archive("rows", rows_)("sums", sums_);
//
// An item is plain data (see fields.h), text, a message, another part, or a vector of plain data or
// of parts. A part is restored into an object built from the same config, so a vector must come
// back with the size that it has, unless it is listed through Resized. After a failure, further
// calls change nothing. Only the latest version is read: service/migrate brings older ones to it.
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

  void Version(std::string_view title, uint32_t version);
  // False if what is being restored lacks the item, which may then start afresh.
  bool Has(std::string_view name);

  template <typename T>
  Archive& operator()(std::string_view name, T& item) {
    if (v1::SavedPart* part = Find(name)) Item(*part, item);
    return *this;
  }

  // For a vector whose size is part of the state. New elements start as copies of `blank`.
  template <typename T, typename Allocator>
  void Resized(std::string_view name, std::vector<T, Allocator>& items, const T& blank = {}) {
    v1::SavedPart* part = Find(name);
    if (part == nullptr) return;
    if constexpr (Plain<T>) {
      if (restoring()) items.resize(CountItems(*part, ColumnsOf<T>().front()), blank);
    } else {
      if (restoring()) items.resize(CountParts(*part), blank);
    }
    Item(*part, items);
  }

  template <Plain T>
  Archive& operator()(std::string_view name, std::optional<T>& item) {
    std::vector<T> items(item.begin(), item.end());
    Resized(name, items);
    item = items.empty() ? std::nullopt : std::optional(items[0]);
    return *this;
  }

  // For `rows` rows of plain data, each with one item per channel and perhaps padding.
  template <Plain T, typename Allocator>
  void PerChannel(std::string_view name, std::vector<T, Allocator>& items, size_t rows = 1) {
    if (map_ == nullptr) return void((*this)(name, items));
    const std::vector<T> old = Take<T>(name);
    for (size_t row = 0; row < rows; ++row) {
      T* to = &items[row * (items.size() / rows)];
      for (const uint32_t source : map_->sources) {
        if (source != ChannelMap::kNone) *to = old[row * (old.size() / rows) + source];
        ++to;
      }
    }
  }

  // For blocks that consist of Lanes.
  template <Plain Block>
  void PerLane(std::string_view name, std::vector<Block>& blocks) {
    if (map_ == nullptr) return void((*this)(name, blocks));
    MoveLanes(Take<Block>(name).data(), blocks.data(), sizeof(Block));
  }

  // For a list of positions, or of items that have a `channel`. Retired channels drop out.
  template <Plain T>
  void Channels(std::string_view name, std::vector<T>& items, size_t channels) {
    Resized(name, items);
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

  // While restoring: a vector of plain data, as it was saved.
  template <Plain T>
  std::vector<T> Take(std::string_view name) {
    std::vector<T> items;
    Resized(name, items);
    return items;
  }

  // Fails a restore whose values do not fit together.
  void Require(bool sound);

 private:
  template <typename T>
  void Item(v1::SavedPart& part, T& item) {
    if constexpr (Plain<T>) {
      Table(part, &item, 1, sizeof(T), ColumnsOf<T>());
    } else if constexpr (requires { item.Persist(*this); }) {
      Archive inner(direction_, part, status_, map_);
      item.Persist(inner);
    } else {
      Message(part, item);
    }
  }

  template <typename T, typename Allocator>
  void Item(v1::SavedPart& part, std::vector<T, Allocator>& items) {
    if constexpr (Plain<T>) {
      Table(part, items.data(), items.size(), sizeof(T), ColumnsOf<T>());
    } else {
      for (size_t i = 0; i < items.size(); ++i) {
        if (v1::SavedPart* element = Element(part, i)) Item(*element, items[i]);
      }
    }
  }

  void Item(v1::SavedPart& part, bool& item);
  void Item(v1::SavedPart& part, std::string& text);
  void Message(v1::SavedPart& part, google::protobuf::Message& message);
  // Plain data is saved a column at a time.
  void Table(v1::SavedPart& part, void* items, size_t count, size_t item_size,
             std::span<const FieldPlace> columns);
  void MoveLanes(const void* old, void* blocks, size_t block_size);

  // These add what is being saved, and give null after a failure.
  v1::SavedPart* Find(std::string_view name) { return Child(part_, name); }
  v1::SavedPart* Child(v1::SavedPart& part, std::string_view name);
  v1::SavedPart* Element(v1::SavedPart& part, size_t index);
  size_t CountItems(v1::SavedPart& part, const FieldPlace& column);
  static size_t CountParts(const v1::SavedPart& part);

  Direction direction_;
  v1::SavedPart& part_;
  absl::Status& status_;
  const ChannelMap* map_;
  std::string_view title_ = "state";
};

}  // namespace lockstep
