// Runs the real lockstepd for a test. Link lockstep_programs to use it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace lockstep {

class ServerProcess {
 public:
  // Returns once the server listens or has exited. Unless the flags say otherwise, it has a free
  // port and an empty data directory.
  explicit ServerProcess(std::vector<std::string> flags = {});
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess();

  // HOST:PORT, or empty if the server did not start.
  const std::string& address() const { return address_; }
  // What the server has written to standard error.
  std::string Log() const;
  std::string HttpAddress() const;
  const std::string& directory() const { return scratch_.path(); }
  pid_t pid() const { return pid_; }
  // Sends the signal and waits. Returns the exit code, or -1 if a signal killed the server.
  int Stop(int signal = SIGTERM);
  // After Stop: starts it again on the same port and directory.
  void Start();

 private:
  Scratch scratch_;
  std::vector<std::string> flags_;
  std::string listen_ = "127.0.0.1:0";
  pid_t pid_ = -1;
  int log_file_ = -1;
  std::string address_;
  std::optional<int> exit_code_;
};

}  // namespace lockstep
