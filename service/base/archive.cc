#include "service/base/archive.h"

#include <algorithm>
#include <format>

#include "lockstep/v1/saved.pb.h"

namespace lockstep {

uint32_t Archive::Version(std::string_view name, uint32_t version) {
  name_ = name;
  if (direction_ == kSave) part_.set_version(version);
  if (restoring() && part_.version() > version) {
    status_ = absl::FailedPreconditionError(
        std::format("the saved {} has version {}, and this Lockstep reads up to {}", name,
                    part_.version(), version));
  }
  return part_.version();
}

void Archive::Require(bool sound) {
  if (restoring() && !sound) {
    status_ = absl::DataLossError(std::format("the saved {} is damaged", name_));
  }
}

void Archive::Bytes(void* data, size_t size) {
  std::string* field = NextField();
  if (direction_ == kSave) field->assign(static_cast<const char*>(data), size);
  Require(field != nullptr && field->size() == size);
  if (restoring()) std::ranges::copy(*field, static_cast<char*>(data));
}

void Archive::MoveColumns(void* items, size_t item_size, size_t rows, size_t width) {
  const std::string& old = *NextField();
  for (size_t row = 0; row < rows; ++row) {
    const char* from = old.data() + row * (old.size() / rows);
    char* to = static_cast<char*>(items) + row * width * item_size;
    for (const uint32_t source : map_->sources) {
      if (source != ChannelMap::kNone) std::copy_n(from + source * item_size, item_size, to);
      to += item_size;
    }
  }
}

void Archive::MoveLanes(void* blocks, size_t block_size) {
  const std::string& old = *NextField();
  const auto start = [&](size_t channel) {
    return channel / kLanes * block_size + channel % kLanes * sizeof(float);
  };
  for (size_t channel = 0; channel < map_->sources.size(); ++channel) {
    if (map_->sources[channel] == ChannelMap::kNone) continue;
    for (size_t field = 0; field < block_size; field += sizeof(Lanes)) {
      std::copy_n(&old[start(map_->sources[channel]) + field], sizeof(float),
                  static_cast<char*>(blocks) + start(channel) + field);
    }
  }
}

void Archive::Message(google::protobuf::Message& message) {
  std::string* field = NextField();
  if (direction_ == kSave) *field = message.SerializeAsString();
  if (restoring()) Require(message.ParseFromString(*field));
}

size_t Archive::NextFieldSize() const { return part_.fields(fields_).size(); }

std::string* Archive::NextField() {
  if (direction_ == kSave) return part_.add_fields();
  Require(fields_ < part_.fields_size());
  return restoring() ? part_.mutable_fields(fields_++) : nullptr;
}

v1::SavedPart* Archive::NextPart() {
  if (direction_ == kSave) return part_.add_parts();
  Require(parts_ < part_.parts_size());
  return restoring() ? part_.mutable_parts(parts_++) : nullptr;
}

bool Archive::Holds(uint64_t count, size_t plain_size) {
  if (plain_size == 0) {
    Require(count <= static_cast<uint64_t>(part_.fields_size()) + part_.parts_size());
  } else {
    Require(fields_ < part_.fields_size() && count == part_.fields(fields_).size() / plain_size);
  }
  return restoring();
}

}  // namespace lockstep
