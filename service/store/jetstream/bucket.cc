#include "service/store/jetstream/bucket.h"

namespace lockstep::jetstream {

StreamSpec Bucket::SpecFor(const std::string& name) {
  return {.name = "KV_" + name, .subjects = {"$KV." + name + ".>"}, .kind = StreamSpec::kBucket};
}

absl::StatusOr<uint64_t> Bucket::Get(const std::string& key,
                                     google::protobuf::Message& value) const {
  const absl::StatusOr<BrokerMessage> last = broker_.Last(SpecFor(name_).name, Subject(key));
  if (absl::IsNotFound(last.status())) {
    value.Clear();
    return 0;
  }
  if (!last.ok()) return last.status();
  if (!value.ParseFromString(last->data))
    return absl::DataLossError(Subject(key) + " cannot be read");
  return last->sequence;
}

absl::Status Bucket::Put(const std::string& key, const google::protobuf::Message& value) const {
  return broker_.Publish({Subject(key), value.SerializeAsString()}).status();
}

absl::Status Bucket::Replace(const std::string& key, uint64_t revision,
                             const google::protobuf::Message& value) const {
  return broker_.PublishAfter(revision, {Subject(key), value.SerializeAsString()}).status();
}

absl::Status Bucket::Remove(const std::string& key) const {
  const std::string js_stream = SpecFor(name_).name;
  const absl::StatusOr<BrokerMessage> last = broker_.Last(js_stream, Subject(key));
  if (last.ok()) return broker_.Remove(js_stream, last->sequence);
  return absl::IsNotFound(last.status()) ? absl::OkStatus() : last.status();
}

absl::Status Bucket::GetOrCreate(const std::string& key, google::protobuf::Message& value,
                                 std::chrono::seconds patience) const {
  const auto attempt = [&] {
    const std::unique_ptr<google::protobuf::Message> stored(value.New());
    const absl::StatusOr<uint64_t> revision = Get(key, *stored);
    if (!revision.ok()) return revision.status();
    if (*revision != 0) {
      value.CopyFrom(*stored);
      return absl::OkStatus();
    }
    // If another worker gets in first, the next attempt reads its value.
    const absl::Status status = Replace(key, 0, value);
    return absl::IsAborted(status) ? absl::UnavailableError(status.message()) : status;
  };
  return Retry(attempt, patience);
}

}  // namespace lockstep::jetstream
