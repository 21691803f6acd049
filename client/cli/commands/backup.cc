// `lockstep backup`: saves every stream of a running server.
#include <filesystem>
#include <memory>
#include <string>

#include "client/cli/command.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/invalid.h"
#include "service/base/new_file.h"

namespace lockstep::cli {
namespace {

struct BackupOptions : Target {
  std::string path;
};

absl::Status Backup(const Client& client, const BackupOptions& options) {
  const std::filesystem::path folder = options.path;
  std::filesystem::create_directories(folder);
  if (!std::filesystem::is_empty(folder)) {
    return Invalid("{} is not empty; a backup needs a folder of its own", options.path);
  }
  NewFile file(folder / "lockstep.db");
  bool has_bytes = false;
  absl::Status status = client.Backup([&](std::string_view bytes) {
    has_bytes = true;
    return file.Append(bytes);
  });
  // The streams that are whole are worth keeping.
  if (status.ok() || (has_bytes && absl::IsDataLoss(status))) {
    if (absl::Status written = file.Commit(); !written.ok()) return written;
    if (!status.ok()) Tell("saved only some streams, so keep the earlier backups");
  }
  if (status.ok())
    Tell(
        "saved every stream; to restore, give lockstepd a copy of the folder as --data-dir, or "
        "for a cluster the folder as --restore");
  return status;
}

}  // namespace

Command BackupCommand() {
  const auto options = std::make_shared<BackupOptions>();
  return ConnectedCommand("backup", "Save every stream of a running server.", options, Backup,
                          {{"DIR", "", "A new or empty folder on this machine.",
                            StoreIn(options->path), Flag::Use::kRequired}});
}

}  // namespace lockstep::cli
