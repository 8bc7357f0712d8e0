#pragma once

#include <cstdint>

#include "launcher/process/child.h"
#include "launcher/process/clock.h"

namespace gprof_lite::launcher {

// A line on the terminal while we work through a backlog after the program has ended. It appears
// only if that takes a while, and SIGINT then ends gprof-lite, with or without a terminal.
class ProgressBar {
 public:
  // `saves` says whether there are profiles that would be left unfinished.
  ProgressBar(Child& child, bool saves, std::uint64_t total_bytes, bool may_show)
      : child_(child), saves_(saves), total_bytes_(total_bytes), may_show_(may_show) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(std::uint64_t bytes_left);
  // Until the next update.
  void erase();

 private:
  void interrupt();

  Child& child_;
  bool saves_;
  std::uint64_t total_bytes_;
  bool may_show_;
  Clock::time_point next_update_ = Clock::now() + std::chrono::seconds(1);
  bool shown_ = false;
  bool intercepts_ = false;
};

}  // namespace gprof_lite::launcher
