// Runs a program as a user would.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace lockstep {

struct ProgramResult {
  // -1 if a signal killed the program.
  int exit_code = -1;
  std::string out;
  std::string err;
};

class Program {
 public:
  // The first word is the program.
  explicit Program(std::vector<std::string> words, const std::string& input_path = "/dev/null");
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // Kills the program if it is still running.
  ~Program();

  // Waits for the text on standard output or error. False if a minute passes first.
  bool WaitFor(const std::string& text) const;
  void Signal(int signal) const;
  ProgramResult Finish();
  pid_t pid() const { return pid_; }
  std::string Output() const { return ReadFile(out_path_) + ReadFile(err_path_); }

 private:
  Scratch scratch_;
  std::string out_path_;
  std::string err_path_;
  pid_t pid_ = -1;
};

}  // namespace lockstep
