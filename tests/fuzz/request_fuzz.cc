// Makes arbitrary requests of a stream and of the one-vector calls. None may crash, and a stream
// must recover from its own snapshot afterwards.
#include <array>
#include <cmath>
#include <cstdlib>

#include "service/stats/selection.h"
#include "service/stats/tester.h"
#include "service/streams/stream_state.h"
#include "tests/fuzz/choices.h"

namespace lockstep {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int64_t kStart = 1'700'000'000;
constexpr std::array kWords = {"a",
                               "b",
                               "c",
                               "d",
                               "",
                               "g/h",
                               "2x2",
                               "1x4",
                               "Asia/Tokyo",
                               "config",
                               "feed",
                               "config.settings",
                               "config.channels",
                               "config.maintenance",
                               "feed.interval"};

// Small and plausible values get past the first checks, and arbitrary ones test them.
uint64_t Integer(Choices& choices) {
  const size_t kind = choices.Below(8);
  if (kind == 7) return choices.Any<uint64_t>();
  return kind == 6 ? kStart - choices.Below(256) : kind == 5 ? choices.Below(256) : kind;
}

double Real(Choices& choices) {
  return choices.Below(4) == 3 ? choices.Any<double>() : choices.Any<int8_t>() / 16.0;
}

std::string Text(const FieldDescriptor& field, Choices& choices) {
  if (field.type() == FieldDescriptor::TYPE_BYTES) return choices.Bytes(choices.Below(256));
  if (choices.Below(8) < 7) return kWords.at(choices.Below(kWords.size()));
  std::string text = choices.Bytes(choices.Below(16));
  for (char& c : text) c &= 0x7f;
  return text;
}

void Fill(Message& message, Choices& choices);

void Put(Message& message, const FieldDescriptor* field, Choices& choices) {
  using Reflection = google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto put = [&](auto add, auto set, const auto& value) {
    (reflection.*(field->is_repeated() ? add : set))(&message, field, value);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Fill(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                       : *reflection.MutableMessage(&message, field),
                  choices);
    case FieldDescriptor::CPPTYPE_STRING:
      return put(&Reflection::AddString, &Reflection::SetString, Text(*field, choices));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Reflection::AddDouble, &Reflection::SetDouble, Real(choices));
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Reflection::AddBool, &Reflection::SetBool, true);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Reflection::AddEnumValue, &Reflection::SetEnumValue, Integer(choices));
    case FieldDescriptor::CPPTYPE_INT32:
      return put(&Reflection::AddInt32, &Reflection::SetInt32, Integer(choices));
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Reflection::AddUInt32, &Reflection::SetUInt32, Integer(choices));
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Reflection::AddInt64, &Reflection::SetInt64, Integer(choices));
    default:
      return put(&Reflection::AddUInt64, &Reflection::SetUInt64, Integer(choices));
  }
}

void Fill(Message& message, Choices& choices) {
  const auto& type = *message.GetDescriptor();
  while (const size_t pick = choices.Below(type.field_count() + 1)) {
    Put(message, type.field(static_cast<int>(pick) - 1), choices);
  }
}

template <typename Request>
Request Filled(Choices& choices, Request request = {}) {
  Fill(request, choices);
  return request;
}

// Sound rows in a pattern that the fuzzer picks, to take a stream past its warm-up.
v1::PushRequest ManyRows(const StreamState& state, Choices& choices) {
  const std::array pattern = {Real(choices), Real(choices), Real(choices)};
  const std::optional<Time> last = state.Position().last_time;
  v1::PushRequest request;
  for (size_t i = 0, count = choices.Below(64); i < count; ++i) {
    v1::Row& row = *request.mutable_batch()->add_rows();
    if (last)
      row.mutable_time()->set_seconds(last->time_since_epoch() / 1s + 1 + static_cast<int64_t>(i));
    for (int j = 0; j < state.monitor().config().channels_size(); ++j) {
      row.add_values(pattern[j % 3] + std::sin(static_cast<double>(i * i * (j + 1))));
    }
  }
  return request;
}

absl::Status Request(StreamState& state, Choices& choices, Time now) {
  switch (choices.Below(9)) {
    case 0:
      return state.Push(Filled<v1::PushRequest>(choices), {}, now).status();
    case 1:
      return state.Push(ManyRows(state, choices), {}, now).status();
    case 2:
      return state.Update(Filled<v1::UpdateStreamRequest>(choices), now).status();
    case 3:
      return state.AcceptNormal(Filled<v1::AcceptNormalRequest>(choices), now).status();
    case 4:
      return state.Acknowledge(Filled<v1::AcknowledgeAlarmRequest>(choices), now).status();
    case 5:
      return state.CreateSilence(Filled<v1::CreateSilenceRequest>(choices), now).status();
    case 6:
      return state.DeleteSilence(Filled<v1::DeleteSilenceRequest>(choices), now).status();
    case 7: {
      const auto request = Filled<v1::TestVectorRequest>(choices);
      return TestVector(std::span(request.values().data(), request.values_size()),
                        request.options(), {}, 20'000)
          .status();
    }
    default: {
      const auto request = Filled<v1::SelectSignalsRequest>(choices);
      return SelectSignals(std::span(request.values().data(), request.values_size()),
                           request.options())
          .status();
    }
  }
}

void Fuzz(Choices choices) {
  v1::CreateStreamRequest creation;
  for (const char* name : {"a", "b", "c", "d"})
    creation.mutable_config()->add_channels()->set_name(name);
  creation.mutable_config()->mutable_settings()->set_warmup(50);
  Time now(kStart * 1s);
  const auto created = StreamState::Create(Filled(choices, creation), now);
  if (!created.ok()) return;
  StreamState& state = **created;
  while (!choices.empty()) {
    now += std::chrono::seconds(choices.Below(256));
    state.Advance(now);
    Request(state, choices, now).IgnoreError();
    state.Status();
    state.NextDue();
  }
  state.monitor().Decisions();
  StoredStream stored{state.Save()};
  for (Record& record : state.TakeNewRecords()) {
    if (record.kind == Record::kEvent) stored.events.push_back(std::move(record.bytes));
  }
  if (StreamState::Recover("", stored).value()->Status().rows() != state.Status().rows())
    std::abort();
}

}  // namespace
}  // namespace lockstep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lockstep::Fuzz({data, size});
  return 0;
}
