#pragma once

#include <chrono>
#include <string>

#include "launcher/process/child.h"

namespace gprof_lite::launcher::doctor {

struct Captured {
  std::string out;  // of each stream, the last megabyte at least
  std::string err;
  Ending ending;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const {
    return !timed_out && ending.code == 0 && ending.signal == 0;
  }
};

// Runs a command with no input. When patience runs out it is killed with its descendants, and left
// behind if even that does not end it, as happens to a process that is stuck inside a driver.
Captured capture(const Launch& launch, std::chrono::seconds patience);

// As "crashed (Segmentation fault)".
std::string describe_ending(const Captured& run, std::chrono::seconds patience);

}  // namespace gprof_lite::launcher::doctor
