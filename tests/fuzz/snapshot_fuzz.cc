// Restores a snapshot that has been changed behind its checksum. It may be refused, but restoring,
// describing and saving it may not crash.
#include <vector>

#include "service/streams/stream_state.h"
#include "tests/fuzz/choices.h"
#include "tests/support/eventful.h"

namespace lockstep {
namespace {

constexpr Time kNow(1'700'000'000s);

// With one alarm closed and one open.
StoredStream Sound() {
  const EventfulStream rows(5);
  v1::CreateStreamRequest creation;
  *creation.mutable_config() = rows.config();
  const auto state = StreamState::Create(creation, kNow).value();
  for (size_t batch = 0; batch < 43; ++batch) {
    const auto values = std::get<std::span<const double>>(rows.Batch(batch).values);
    v1::PushRequest request;
    request.mutable_batch()->mutable_packed()->set_width(rows.width());
    request.mutable_batch()->mutable_packed()->set_doubles(values.data(), values.size_bytes());
    state->Push(request, {}, kNow).value();
  }
  StoredStream stored{state->Save()};
  for (Record& record : state->TakeNewRecords()) {
    if (record.kind == Record::kEvent) stored.events.push_back(std::move(record.bytes));
  }
  return stored;
}

void Overwrite(std::string& bytes, Choices& choices) {
  const size_t at = choices.Below(bytes.size() + 1);
  const std::string patch = choices.Bytes(choices.Below(9));
  bytes.replace(at, patch.size(), patch);
}

void Damage(v1::SavedPart& part, Choices& choices) {
  const auto pick = static_cast<int>(choices.Below(part.parts_size() + 1));
  if (pick < part.parts_size()) return Damage(*part.mutable_parts(pick), choices);
  if (std::string& bytes = *part.mutable_value(); !bytes.empty())
    return choices.Below(8) == 7 ? bytes.resize(choices.Below(256)) : Overwrite(bytes, choices);
  part.set_version(choices.Below(3));
  if (!part.parts().empty() && choices.Below(2) == 1) part.mutable_parts()->RemoveLast();
}

void Fuzz(Choices choices) {
  static const StoredStream sound = Sound();
  StoredStream stored = sound;
  v1::SavedStream saved;
  saved.ParseFromString(stored.snapshot);
  while (const size_t where = choices.Below(4)) {
    Damage(where == 1 ? *saved.mutable_state() : *saved.mutable_monitor()->mutable_state(),
           choices);
  }
  stored.snapshot = saved.SerializeAsString();
  while (const size_t where = choices.Below(4)) {
    if (where == 1) Overwrite(stored.snapshot, choices);
    if (where == 2) Overwrite(stored.events[choices.Below(stored.events.size())], choices);
    // Protobuf merges what is appended, which reaches the config, the pager and the writers.
    if (where == 3) stored.snapshot += choices.Bytes(choices.Below(32));
  }
  const auto state = StreamState::Recover("s", stored);
  if (!state.ok()) return;
  (*state)->Restart(kNow);
  (*state)->Status();
  (*state)->monitor().Decisions();
  (*state)->Save();
}

}  // namespace
}  // namespace lockstep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer silencer;
  lockstep::Fuzz({data, size});
  return 0;
}
