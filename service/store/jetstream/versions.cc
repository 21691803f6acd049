#include "service/store/jetstream/versions.h"

#include <format>

#include "service/base/quoting.h"

namespace lockstep::jetstream {

// In 2.10 each replica checks a conditional write again by itself. One that has restarted may
// refuse what the others store, and lacks that message once it leads.
absl::Status CheckVersions(Broker& broker) {
  const std::map<std::string, std::string> versions = broker.Versions();
  for (const auto& [name, version] : versions) {
    if (versions.size() == 1 || !version.starts_with("2.10.")) continue;
    return absl::FailedPreconditionError(
        std::format("broker {} is NATS {}, and a cluster of NATS 2.10 can lose acknowledged rows "
                    "when brokers restart; upgrade every broker to the newest NATS",
                    Quoted(name), Printable(version)));
  }
  return absl::OkStatus();
}

}  // namespace lockstep::jetstream
