#pragma once

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

namespace gprof_lite::launcher {

// What a program inherits from us and a run changes. The caller must be single-threaded.
// NOLINTBEGIN(concurrency-mt-unsafe)
class InheritedState {
 public:
  explicit InheritedState(int summary_signal) {
    for (const int signal : {SIGPIPE, SIGXFSZ, SIGCHLD, summary_signal})
      sigaction(signal, nullptr, &actions_[signal]);
    getrlimit(RLIMIT_NOFILE, &files_);
    if (const char* servers = std::getenv(kDebugServers)) servers_ = servers;
  }

  // Called after the program has started.
  static void change_for_collecting() {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    unsetenv(kDebugServers);
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = files.rlim_max;
      setrlimit(RLIMIT_NOFILE, &files);
    }
    // Each thread would reserve an arena of 64 MB.
    if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
      mallopt(M_ARENA_MAX, 1);
  }

  // Called before the program is run again.
  void restore() const {
    for (const auto& [signal, action] : actions_) sigaction(signal, &action, nullptr);
    setrlimit(RLIMIT_NOFILE, &files_);
    if (servers_) setenv(kDebugServers, servers_->c_str(), 1);
  }

 private:
  // libdw would ask these for debug information.
  static constexpr const char* kDebugServers = "DEBUGINFOD_URLS";

  std::map<int, struct sigaction> actions_;
  rlimit files_{};
  std::optional<std::string> servers_;
};
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace gprof_lite::launcher
