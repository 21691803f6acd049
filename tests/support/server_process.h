// Runs the real lockstepd for a test. Link lockstep_server_process to use it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace lockstep {

class ServerProcess {
 public:
  // Returns once the server listens or has exited. The default is a free port.
  explicit ServerProcess(const std::string& listen = "127.0.0.1:0");
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess();

  // HOST:PORT, or empty if the server did not start.
  const std::string& address() const { return address_; }
  // What the server has written to standard error.
  std::string Log() const;
  // Sends SIGTERM and waits. Returns the exit code, or -1 if a signal killed the server.
  int Stop();

 private:
  pid_t pid_ = -1;
  int log_file_ = -1;
  std::string address_;
  std::optional<int> exit_code_;
};

}  // namespace lockstep
