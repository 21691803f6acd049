#include "service/store/store.h"

#include <future>
#include <memory>
#include <utility>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

absl::Status PutStream(Store& to, const std::string& name, StoredStream stored) {
  std::vector<Record> records = std::move(stored.alarm_rows);
  for (std::string& bytes : stored.events) {
    v1::AlarmEvent event;
    if (!event.ParseFromString(bytes)) return absl::DataLossError("an alarm event cannot be read");
    records.push_back({Record::kEvent, event.revision(), std::move(bytes)});
  }
  for (size_t i = 0; i < stored.log.size(); ++i)
    records.push_back({Record::kLogEntry, i + 1, std::move(stored.log[i])});
  if (stored.snapshot.empty()) {
    to.Append(name, std::move(records));
  } else {
    to.Snapshot(name, std::move(stored.snapshot), std::move(records), {});
  }
  const auto durable = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> result = durable->get_future();
  to.WhenDurable(name, [durable](const absl::Status& status) { durable->set_value(status); });
  return result.get();
}

}  // namespace lockstep
