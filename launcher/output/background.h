#pragma once

#include <chrono>
#include <csignal>
#include <future>
#include <system_error>

namespace gprof_lite::launcher {

// Runs a job that may block on its output while the program runs. Its thread takes no signal, and
// with SIGTTOU blocked its writes to a terminal cannot stop the process group that the program is
// in. If no thread can be had, the job is done when this returns.
template <class Job>
std::future<void> in_background(const Job& job) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::future<void> done;
  try {
    done = std::async(std::launch::async, job);
  } catch (const std::system_error&) {
    std::packaged_task<void()> task(job);
    done = task.get_future();
    task();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return done;
}

bool is_running(const auto& job) {
  return job.valid() && job.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

}  // namespace gprof_lite::launcher
