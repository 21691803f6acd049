#include "service/server/source_thread.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/server/local_host.h"
#include "service/sources/source.h"

namespace lockstep {
namespace {

constexpr Duration kFirstRetry = 250ms;
constexpr Duration kSlowestRetry = 10s;
constexpr Duration kLookForTurnEvery = 100ms;

class TurnHost final : public LocalHost {
 public:
  TurnHost(Api& api, const std::string& name, std::stop_token stop)
      : LocalHost(api, OwnCaller(), name), stop_(std::move(stop)) {}

  bool IsOn() const override {
    return !stop_.stop_requested() && api().store().CheckOwned(name()).ok();
  }
  std::stop_token stop_token() const override { return stop_; }
  bool IsPatient() const override { return true; }

 private:
  const std::stop_token stop_;
};

absl::Status RunOnce(const Declaration& declaration, SourceHost& host) try {
  const std::string& path = declaration.file.path;
  if (path.empty()) return RunSource(declaration, host);
  // To open a pipe could block the server's shutdown.
  const bool is_other = std::filesystem::exists(path) && !std::filesystem::is_regular_file(path);
  const absl::Status status = is_other ? Invalid("it is not a file") : RunSource(declaration, host);
  return status.ok() ? status : ErrorAt(path, status);
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

void TakeTurn(Api& api, const Declaration& declaration, SourceHost& host) {
  api.sources().Add(declaration.name(), SourceKind(declaration));
  for (Duration retry = kFirstRetry; host.IsOn(); retry = std::min(2 * retry, kSlowestRetry)) {
    const Time start = Now();
    const absl::Status status = RunOnce(declaration, host);
    if (!status.ok() && host.IsOn()) host.Report(status);
    if (Now() - start > kSlowestRetry) retry = kFirstRetry;
    host.Pause(retry);
  }
  api.sources().Remove(declaration.name());
}

}  // namespace

std::jthread StartSource(Api& api, std::shared_ptr<const Declaration> declaration) {
  return std::jthread([&api, declaration = std::move(declaration)](const std::stop_token& stop) {
    TurnHost host(api, declaration->name(), stop);
    while (!stop.stop_requested()) {
      host.IsOn() ? TakeTurn(api, *declaration, host)
                  : std::this_thread::sleep_for(kLookForTurnEvery);
    }
  });
}

}  // namespace lockstep
