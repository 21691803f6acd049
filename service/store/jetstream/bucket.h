// A bucket of JetStream's key-value store, holding messages.
#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "service/store/jetstream/broker.h"

namespace lockstep::jetstream {

// Thread-safe. It goes through Broker and not libnats's own key-value calls, because those read
// from any replica and do not stop two writers at once. It fails as Broker does.
class Bucket {
 public:
  Bucket(Broker& broker, std::string name) : broker_(broker), name_(std::move(name)) {}

  static StreamSpec SpecFor(const std::string& name);

  // Returns the key's revision. An absent key has revision 0, and clears the value.
  absl::StatusOr<uint64_t> Get(const std::string& key, google::protobuf::Message& value) const;
  absl::Status Put(const std::string& key, const google::protobuf::Message& value) const;
  // Fails with ABORTED unless the key still has this revision.
  absl::Status Replace(const std::string& key, uint64_t revision,
                       const google::protobuf::Message& value) const;
  absl::Status Remove(const std::string& key) const;

  // These wait out an election among the brokers.

  template <typename Request>
  auto Retry(Request request, std::chrono::seconds patience = kPatience) const {
    return broker_.Retry(request, Broker::Clock::now() + patience);
  }
  // Stores `value` if the key is absent, and otherwise reads what is there into it.
  absl::Status GetOrCreate(const std::string& key, google::protobuf::Message& value,
                           std::chrono::seconds patience = kPatience) const;

 private:
  static constexpr std::chrono::seconds kPatience{20};

  std::string Subject(const std::string& key) const { return "$KV." + name_ + "." + key; }

  Broker& broker_;
  std::string name_;
};

}  // namespace lockstep::jetstream
