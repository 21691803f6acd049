#include "service/server/declared_streams.h"

#include "service/server/ask.h"

namespace lockstep {

absl::Status Declare(Api& api, const v1::CreateStreamRequest& declared) {
  absl::Status created = Ask<v1::Stream>(api, OwnCaller(), "CreateStream", declared).status();
  if (!absl::IsAlreadyExists(created)) return created;
  auto update = About<v1::UpdateStreamRequest>(declared.stream());
  update.mutable_update_mask()->add_paths("config.settings");
  update.mutable_update_mask()->add_paths("feed");
  *update.mutable_config()->mutable_settings() = declared.config().settings();
  *update.mutable_feed() = declared.feed();
  if (!declared.config().verdicts().empty())
    update.mutable_update_mask()->add_paths("config.verdicts");
  *update.mutable_config()->mutable_verdicts() = declared.config().verdicts();
  *update.mutable_put_channels() = declared.config().channels();
  return Ask<v1::Stream>(api, OwnCaller(), "UpdateStream", update).status();
}

}  // namespace lockstep
