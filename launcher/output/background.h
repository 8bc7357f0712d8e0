#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <future>
#include <system_error>

#include "base/blocked_signals.h"

namespace gprof_lite::launcher {

// Runs a job that may block on its output while the program runs. Its thread blocks all signals;
// with SIGTTOU blocked, its writes to a terminal cannot stop the process group that the program is
// in. If no thread can be created, the result is not valid().
inline std::future<void> try_in_background(const std::function<void()>& job) {
  const BlockedSignals inherited_by_the_thread;
  try {
    return std::async(std::launch::async, job);
  } catch (const std::system_error&) {
    return {};
  }
}

// The same, but without a thread the job runs before this returns.
inline std::future<void> in_background(const std::function<void()>& job) {
  std::future<void> done = try_in_background(job);
  if (done.valid()) return done;
  done = std::async(std::launch::deferred, job);
  done.wait();
  return done;
}

bool is_running(const auto& job) {
  return job.valid() && job.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

}  // namespace gprof_lite::launcher
