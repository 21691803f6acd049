// Files that a test makes, and the recordings that it may find.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lockstep {

// A temporary folder that is removed with its files.
class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / "lockstep-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  // Returns the new file's path.
  std::string Write(std::string_view content) {
    std::string path = path_ + "/" + std::to_string(files_++);
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

 private:
  std::string path_;
  int files_ = 0;
};

inline std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline constexpr char kNoRecordings[] = "set LOCKSTEP_DATA to the folder of recordings";

// The path of a file under LOCKSTEP_DATA, or an empty string if it is not there.
inline std::string Recording(const std::string& name) {
  const char* folder = std::getenv("LOCKSTEP_DATA");
  if (folder == nullptr) return "";
  const std::string path = folder + ("/" + name);
  return std::filesystem::exists(path) ? path : "";
}

}  // namespace lockstep
