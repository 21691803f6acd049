#include "service/options/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <string>
#include <string_view>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"

namespace lockstep {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;
using google::protobuf::util::TimeUtil;

struct DurationUnit {
  std::string_view suffix;
  double nanoseconds;
};

constexpr double kDay = 86'400e9;
constexpr std::array<DurationUnit, 7> kDurationUnits = {{{"y", 365 * kDay},
                                                         {"w", 7 * kDay},
                                                         {"d", kDay},
                                                         {"h", 3600e9},
                                                         {"m", 60e9},
                                                         {"s", 1e9},
                                                         {"ms", 1e6}}};

absl::Status ParseSpan(const std::string& text, v1::Span& span) {
  if (!text.empty() && absl::ascii_isalpha(text.back())) {
    return ParseDuration(text, *span.mutable_time());
  }
  const absl::StatusOr<uint64_t> rows = ParseCount(text);
  if (rows.ok()) span.set_rows(*rows);
  return rows.status();
}

std::string Dashed(const std::string& name) {
  std::string dashed = absl::AsciiStrToLower(name);
  std::ranges::replace(dashed, '_', '-');
  return dashed;
}

// TRANSFORM_LOG_RETURN is log-return. The first value, X_UNSPECIFIED, gives the prefix.
std::vector<std::string> Choices(const FieldDescriptor& field) {
  const auto& type = *field.enum_type();
  const size_t prefix = type.value(0)->name().rfind('_') + 1;
  std::vector<std::string> choices;
  for (int i = 1; i < type.value_count(); ++i) {
    choices.push_back(Dashed(type.value(i)->name().substr(prefix)));
  }
  return choices;
}

bool IsSpan(const FieldDescriptor& field) { return field.message_type() == v1::Span::descriptor(); }
bool IsDuration(const FieldDescriptor& field) {
  return field.message_type() == google::protobuf::Duration::descriptor();
}

std::string ValueName(const FieldDescriptor& field) {
  if (field.options().HasExtension(v1::value_name))
    return field.options().GetExtension(v1::value_name);
  if (IsSpan(field)) return "ROWS|DURATION";
  if (IsDuration(field)) return "DURATION";
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM:
      return absl::StrJoin(Choices(field), "|");
    case FieldDescriptor::CPPTYPE_STRING:
      return "TEXT";
    case FieldDescriptor::CPPTYPE_BOOL:
      return field.has_presence() ? "true|false" : "";
    default:
      return "NUMBER";
  }
}

absl::Status Set(const FieldDescriptor& field, const std::string& text, Message& settings) {
  const auto& reflection = *settings.GetReflection();
  if (IsSpan(field)) {
    return ParseSpan(text, static_cast<v1::Span&>(*reflection.MutableMessage(&settings, &field)));
  }
  if (IsDuration(field)) {
    return ParseDuration(text, static_cast<google::protobuf::Duration&>(
                                   *reflection.MutableMessage(&settings, &field)));
  }
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM: {
      const absl::StatusOr<size_t> choice = ParseChoice(text, Choices(field));
      if (!choice.ok()) return choice.status();
      reflection.SetEnum(&settings, &field,
                         field.enum_type()->value(static_cast<int>(*choice) + 1));
      return absl::OkStatus();
    }
    case FieldDescriptor::CPPTYPE_UINT64: {
      const absl::StatusOr<uint64_t> count = ParseCount(text);
      if (count.ok()) reflection.SetUInt64(&settings, &field, *count);
      return count.status();
    }
    case FieldDescriptor::CPPTYPE_STRING:
      field.is_repeated() ? reflection.AddString(&settings, &field, text)
                          : reflection.SetString(&settings, &field, text);
      return absl::OkStatus();
    default: {
      const google::protobuf::LogSilencer silencer;
      if (TextFormat::ParseFieldValueFromString(text, &field, &settings)) return absl::OkStatus();
      return Invalid("expected {}, not {}", ValueName(field), Excerpt(text));
    }
  }
}

// The value as the user would type it.
std::string ValueText(const FieldDescriptor& field, const Message& settings) {
  const auto& reflection = *settings.GetReflection();
  if (!reflection.HasField(settings, &field)) return "at its default";
  if (IsSpan(field)) {
    const auto& span = static_cast<const v1::Span&>(reflection.GetMessage(settings, &field));
    return span.has_time() ? DurationText(span.time()) : std::to_string(span.rows());
  }
  if (IsDuration(field)) {
    return DurationText(
        static_cast<const google::protobuf::Duration&>(reflection.GetMessage(settings, &field)));
  }
  if (field.enum_type() != nullptr) {
    const int index = reflection.GetEnum(settings, &field)->index();
    if (index > 0 && index < field.enum_type()->value_count()) return Choices(field)[index - 1];
  }
  std::string text;
  TextFormat::PrintFieldValueToString(settings, &field, -1, &text);
  return text;
}

}  // namespace

absl::Status ParseDuration(const std::string& text, google::protobuf::Duration& duration) {
  for (const auto& [suffix, nanoseconds] : kDurationUnits) {
    double count = 0;
    if (!text.ends_with(suffix) ||
        !absl::SimpleAtod(text.substr(0, text.size() - suffix.size()), &count)) {
      continue;
    }
    if (!(count >= 0 && count * nanoseconds <= 250 * 365 * kDay)) {
      return Invalid("a duration is from 0 to 250 years, not {}", Excerpt(text));
    }
    duration = TimeUtil::NanosecondsToDuration(std::llround(count * nanoseconds));
    return absl::OkStatus();
  }
  return Invalid("expected a duration such as 90s, 15m, 12h, 7d, 2w or 1y, not {}", Excerpt(text));
}

std::function<absl::Status(const std::string&)> StoreLengthIn(Duration& target) {
  return [&target](const std::string& text) {
    google::protobuf::Duration length;
    absl::Status status = ParseDuration(text, length);
    target = ToDuration(length);
    return status.ok() && target < 1ms ? Invalid("expected at least 1ms") : status;
  };
}

std::string DurationText(const google::protobuf::Duration& duration) {
  const double length = static_cast<double>(duration.seconds()) * 1e9 + duration.nanos();
  for (const auto& [suffix, nanoseconds] : kDurationUnits) {
    const double count = length / nanoseconds;
    if (count == std::floor(count)) return std::format("{:.0f}{}", count, suffix);
  }
  return TimeUtil::ToString(duration);
}

std::string FlagName(const std::string& field) { return "--" + Dashed(field); }

std::vector<Flag> SettingsFlags(Message& settings, const std::string& heading) {
  std::vector<Flag> flags;
  const auto& message = *settings.GetDescriptor();
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    if (!field.options().HasExtension(v1::help)) continue;
    flags.push_back(
        {.name = FlagName(field.name()),
         .value_name = ValueName(field),
         .help = field.options().GetExtension(v1::help),
         .set = [&field, &settings](const std::string& text) { return Set(field, text, settings); },
         .use = field.is_repeated() ? Flag::Use::kRepeated : Flag::Use::kOptional,
         .heading = heading});
  }
  return flags;
}

std::vector<std::string> GivenFields(const Message& settings) {
  std::vector<const FieldDescriptor*> fields;
  settings.GetReflection()->ListFields(settings, &fields);
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &FieldDescriptor::name);
  return names;
}

absl::Status CheckSettingsAgree(const Message& given, const Message& actual) {
  std::vector<const FieldDescriptor*> fields;
  given.GetReflection()->ListFields(given, &fields);
  for (const FieldDescriptor* field : fields) {
    const std::string wanted = ValueText(*field, given);
    const std::string found = ValueText(*field, actual);
    if (wanted != found) {
      return Invalid("its {} is {}, not {}", FlagName(field->name()), found, wanted);
    }
  }
  return absl::OkStatus();
}

}  // namespace lockstep
