#include "service/base/archive.h"

#include <algorithm>
#include <cstring>
#include <format>

#include "lockstep/v1/saved.pb.h"

namespace lockstep {
namespace {

v1::SavedPart* Named(v1::SavedPart& part, std::string_view name) {
  const auto found = std::ranges::find(*part.mutable_parts(), name, &v1::SavedPart::name);
  return found == part.mutable_parts()->end() ? nullptr : &*found;
}

void CopyStrided(const char* from, size_t from_stride, char* to, size_t to_stride, size_t count,
                 size_t size) {
  if (from_stride == size && to_stride == size) return void(std::copy_n(from, count * size, to));
  for (size_t i = 0; i < count; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, size);
}

}  // namespace

void Archive::Version(std::string_view title, uint32_t version) {
  title_ = title;
  if (direction_ == kSave) part_.set_version(version);
  if (restoring() && part_.version() > version) {
    status_ = absl::FailedPreconditionError(
        std::format("the saved {} has version {}, and this Lockstep reads up to {}", title,
                    part_.version(), version));
  }
  Require(part_.version() == version);
}

bool Archive::Has(std::string_view name) {
  return direction_ == kSave || Named(part_, name) != nullptr;
}

void Archive::Require(bool sound) {
  if (restoring() && !sound) {
    status_ = absl::DataLossError(std::format("the saved {} is damaged", title_));
  }
}

void Archive::Item(v1::SavedPart& part, bool& item) {
  uint8_t byte = item ? 1 : 0;
  Item(part, byte);
  item = byte != 0;
}

void Archive::Item(v1::SavedPart& part, std::string& text) {
  if (direction_ == kSave) part.set_value(text);
  if (restoring()) text = part.value();
}

void Archive::Message(v1::SavedPart& part, google::protobuf::Message& message) {
  if (direction_ == kSave) part.set_value(message.SerializeAsString());
  if (restoring()) Require(message.ParseFromString(part.value()));
}

void Archive::Table(v1::SavedPart& part, void* items, size_t count, size_t item_size,
                    std::span<const FieldPlace> columns) {
  if (count == 0 && part.parts().empty() && part.value().empty()) return;
  for (const FieldPlace& column : columns) {
    // A field that is newer than the state starts afresh. The first says how many items there are.
    if (restoring() && &column != columns.data() && Named(part, column.name) == nullptr) continue;
    v1::SavedPart* saved = column.name.empty() ? &part : Child(part, column.name);
    if (saved == nullptr) return;
    std::string& bytes = *saved->mutable_value();
    if (direction_ == kSave) bytes.resize(count * column.size);
    Require(bytes.size() == count * column.size);
    if (failed() || count == 0) continue;
    char* field = static_cast<char*>(items) + column.offset;
    direction_ == kSave
        ? CopyStrided(field, item_size, bytes.data(), column.size, count, column.size)
        : CopyStrided(bytes.data(), column.size, field, item_size, count, column.size);
  }
}

void Archive::MoveLanes(const void* old, void* blocks, size_t block_size) {
  const auto start = [&](size_t channel) {
    return channel / kLanes * block_size + channel % kLanes * sizeof(float);
  };
  for (size_t channel = 0; channel < map_->sources.size(); ++channel) {
    if (map_->sources[channel] == ChannelMap::kNone) continue;
    CopyStrided(static_cast<const char*>(old) + start(map_->sources[channel]), sizeof(Lanes),
                static_cast<char*>(blocks) + start(channel), sizeof(Lanes),
                block_size / sizeof(Lanes), sizeof(float));
  }
}

v1::SavedPart* Archive::Child(v1::SavedPart& part, std::string_view name) {
  if (direction_ == kSave) {
    v1::SavedPart* child = part.add_parts();
    child->set_name(name.data(), name.size());
    return child;
  }
  v1::SavedPart* child = Named(part, name);
  Require(child != nullptr);
  return failed() ? nullptr : child;
}

v1::SavedPart* Archive::Element(v1::SavedPart& part, size_t index) {
  if (direction_ == kSave) return part.add_parts();
  Require(index < CountParts(part));
  return failed() ? nullptr : part.mutable_parts(static_cast<int>(index));
}

size_t Archive::CountItems(v1::SavedPart& part, const FieldPlace& column) {
  const v1::SavedPart* saved = part.parts().empty() ? &part : Child(part, column.name);
  return saved == nullptr ? 0 : saved->value().size() / column.size;
}

size_t Archive::CountParts(const v1::SavedPart& part) { return part.parts_size(); }

}  // namespace lockstep
