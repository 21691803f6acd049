#include "tests/support/server_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iterator>
#include <system_error>

namespace lockstep {
namespace {

int Checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "starting lockstepd");
  return result;
}

}  // namespace

ServerProcess::ServerProcess(const std::string& listen)
    : log_file_(Checked(memfd_create("log", MFD_CLOEXEC))) {
  std::array<int, 2> output{};
  Checked(pipe2(output.data(), O_CLOEXEC));
  pid_ = Checked(fork());
  if (pid_ == 0) {
    // A test that crashes leaves no server behind.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output[1], STDOUT_FILENO);
    dup2(log_file_, STDERR_FILENO);
    execl(LOCKSTEPD_PATH, LOCKSTEPD_PATH, "--listen", listen.c_str(), nullptr);
    _exit(127);
  }
  close(output[1]);
  // The server's one line of output ends with its address.
  std::string line;
  for (char c = 0; read(output[0], &c, 1) == 1 && c != '\n';) line += c;
  close(output[0]);
  address_ = line.substr(line.rfind(' ') + 1);
}

ServerProcess::~ServerProcess() {
  Stop();
  close(log_file_);
}

std::string ServerProcess::Log() const {
  std::ifstream log("/proc/self/fd/" + std::to_string(log_file_));
  return {std::istreambuf_iterator<char>(log), {}};
}

int ServerProcess::Stop() {
  if (!exit_code_) {
    if (!address_.empty()) kill(pid_, SIGTERM);
    int status = 0;
    waitpid(pid_, &status, 0);
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  return *exit_code_;
}

}  // namespace lockstep
