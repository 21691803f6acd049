// A file that appears whole or not at all, even across a loss of power. Only its owner may read it.
#pragma once

#include <absl/status/status.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace lockstep {

class NewFile {
 public:
  explicit NewFile(std::filesystem::path path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  // An error is final, and names the path.
  absl::Status Append(std::string_view bytes);
  // Replaces any file at the path.
  absl::Status Commit();

 private:
  bool Check(bool succeeded);

  std::filesystem::path path_;
  std::string draft_;
  int descriptor_;
  absl::Status status_;
};

absl::Status WriteWholeFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace lockstep
