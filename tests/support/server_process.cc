#include "tests/support/server_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace lockstep {
namespace {

int Checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "starting lockstepd");
  return result;
}

}  // namespace

ServerProcess::ServerProcess(std::vector<std::string> flags)
    : flags_(std::move(flags)), log_file_(Checked(memfd_create("log", MFD_CLOEXEC))) {
  // Otherwise the server's threads would write over each other's lines.
  fcntl(log_file_, F_SETFL, O_APPEND);
  Start();
}

void ServerProcess::Start() {
  std::vector<std::string> words = {LOCKSTEPD_PATH};
  words.insert(words.end(), flags_.begin(), flags_.end());
  for (const auto& [flag, value] :
       {std::pair("--listen", listen_), {"--http", "127.0.0.1:0"}, {"--data-dir", directory()}}) {
    if (std::ranges::count(flags_, flag) == 0) words.insert(words.end(), {flag, value});
  }
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  exit_code_.reset();
  std::array<int, 2> output{};
  Checked(pipe2(output.data(), O_CLOEXEC));
  pid_ = Checked(fork());
  if (pid_ == 0) {
    // A test that crashes leaves no server behind.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output[1], STDOUT_FILENO);
    dup2(log_file_, STDERR_FILENO);
    execv(LOCKSTEPD_PATH, arguments.data());
    _exit(127);
  }
  close(output[1]);
  // The server's one line of output ends with its address.
  std::string line;
  for (char c = 0; read(output[0], &c, 1) == 1 && c != '\n';) line += c;
  close(output[0]);
  address_ = line.substr(line.rfind(' ') + 1);
  if (!address_.empty()) listen_ = address_;
}

ServerProcess::~ServerProcess() {
  Stop();
  close(log_file_);
}

std::string ServerProcess::Log() const {
  return ReadFile("/proc/self/fd/" + std::to_string(log_file_));
}

std::string ServerProcess::HttpAddress() const {
  const std::string log = Log();
  const size_t start = log.rfind("://") + 3;
  return log.substr(start, log.find('\n', start) - start);
}

int ServerProcess::Stop(int signal) {
  if (!exit_code_) {
    if (!address_.empty()) kill(pid_, signal);
    int status = 0;
    waitpid(pid_, &status, 0);
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  return *exit_code_;
}

}  // namespace lockstep
