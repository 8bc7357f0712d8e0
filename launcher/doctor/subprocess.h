#pragma once

#include <chrono>
#include <string>

#include "launcher/process/child.h"

namespace gprof_lite::launcher::doctor {

struct CommandResult {
  std::string out;  // of each stream, the last megabyte at least
  std::string err;
  ExitInfo exit;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const { return !timed_out && exit.code == 0 && exit.signal == 0; }
};

// Runs a command with no input. After the timeout it is killed with its descendants, and abandoned
// if even that does not end it, as happens to a process that is stuck inside a driver.
CommandResult capture(const Launch& launch, std::chrono::seconds timeout);

// As "crashed (Segmentation fault)".
std::string describe_exit(const CommandResult& run, std::chrono::seconds timeout);

}  // namespace gprof_lite::launcher::doctor
