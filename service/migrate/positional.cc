#include "service/migrate/positional.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "service/base/fields.h"

namespace lockstep {
namespace {

std::vector<std::string> Words(std::string_view text) {
  return absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
}

std::vector<FieldPlace> Parse(const StructLayout& layout) {
  std::vector<FieldPlace> columns;
  size_t offset = 0;
  for (const std::string& field : Words(layout.fields)) {
    const size_t star = field.find('*');
    const size_t units = star == std::string::npos ? 1 : std::stoul(field.substr(star + 1));
    columns.push_back({field.substr(0, star), offset, units * layout.unit});
    offset += columns.back().size;
  }
  return columns;
}

}  // namespace

void Positional::Convert(v1::SavedPart& part, const Reader& read) {
  Positional positional(part);
  read(positional);
  part = std::move(positional.named_);
}

std::string Positional::TakeField() {
  return fields_left() > 0 ? std::move(*old_.mutable_unnamed_fields(fields_++)) : "";
}

uint64_t Positional::TakeNumber() {
  uint64_t number = 0;
  TakeField().copy(reinterpret_cast<char*>(&number), sizeof(number));
  return number;
}

Positional& Positional::SkipFields(size_t count) {
  fields_ += static_cast<int>(std::min(count, fields_left()));
  return *this;
}

Positional& Positional::SkipParts(size_t count) {
  parts_ += static_cast<int>(std::min(count, parts_left()));
  return *this;
}

const v1::SavedPart& Positional::Named(std::string_view name) const {
  return *std::ranges::find(named_.parts(), name, &v1::SavedPart::name);
}

v1::SavedPart Positional::TakePart(const Reader& read) {
  if (parts_left() == 0) return {};
  v1::SavedPart part = std::move(*old_.mutable_parts(parts_++));
  Convert(part, read);
  return part;
}

v1::SavedPart& Positional::Add(std::string_view name, std::string bytes,
                               const StructLayout& layout) {
  v1::SavedPart& part = *named_.add_parts();
  part.set_name(std::string(name));
  const std::vector<FieldPlace> columns = Parse(layout);
  if (columns.empty()) {
    part.set_value(std::move(bytes));
    return part;
  }
  const size_t stride = columns.back().offset + columns.back().size;
  for (const FieldPlace& column : columns) {
    if (column.name == "-") continue;
    v1::SavedPart& values = *part.add_parts();
    values.set_name(column.name);
    for (size_t at = 0; at + stride <= bytes.size(); at += stride)
      values.mutable_value()->append(bytes, at + column.offset, column.size);
  }
  return part;
}

Positional& Positional::Values(std::string_view names) {
  for (const std::string& name : Words(names)) Add(name, TakeField());
  return *this;
}

Positional& Positional::Structs(std::string_view name, const StructLayout& layout) {
  Add(name, TakeField(), layout);
  return *this;
}

Positional& Positional::List(std::string_view name, const StructLayout& layout) {
  TakeField();
  return Structs(name, layout);
}

Positional& Positional::Optional(std::string_view name, const StructLayout& layout) {
  const bool present = TakeNumber() != 0;
  const std::string value = TakeField();
  Add(name, present ? value : "", layout);
  return *this;
}

Positional& Positional::Part(std::string_view name, const Reader& read) {
  v1::SavedPart& part = *named_.add_parts() = TakePart(read);
  part.set_name(std::string(name));
  return *this;
}

Positional& Positional::Parts(std::string_view name, size_t count, const Reader& read) {
  v1::SavedPart& list = Add(name);
  for (size_t left = std::min(count, parts_left()); left > 0; --left)
    *list.add_parts() = TakePart(read);
  return *this;
}

Positional& Positional::Group(std::string_view name, const Reader& read) {
  v1::SavedPart outer = std::exchange(named_, {});
  named_.set_version(1);
  named_.set_name(std::string(name));
  read(*this);
  *outer.add_parts() = std::move(named_);
  named_ = std::move(outer);
  return *this;
}

}  // namespace lockstep
