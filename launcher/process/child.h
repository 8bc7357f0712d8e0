#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "launcher/process/signal_witness.h"

namespace gprof_lite::launcher {

struct Launch {
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> variables;  // added to our own
  bool stdout_to_stderr = false;
  int own_signal = SIGURG;  // held for keep() from before the program starts
};

struct Ending {
  int code = 0;    // if it exited
  int signal = 0;  // if it was killed
};

// The user's program. It shares our streams, terminal and process group, and starts with the signal
// mask and dispositions that we were given. While it runs, signals meant for it do not end us.
class Child {
 public:
  // Throws Failure if it cannot be started. For a process with one thread.
  explicit Child(const Launch& launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] std::uint32_t pid() const { return static_cast<std::uint32_t>(pid_); }

  // Readable when handle_signals() has something to do.
  [[nodiscard]] int signal_descriptor() const { return signals_.get(); }

  // Passes on the signals that were sent to us, and notices the program's end. Does not wait.
  void handle_signals();

  // From now on handle_signals() calls the handler for this signal, and does not pass it on.
  void keep(int signal, std::function<void()> handler);

  // Unless it has ended.
  void send(int signal) const;

  [[nodiscard]] const std::optional<Ending>& ending() const { return ending_; }

 private:
  pid_t pid_ = -1;
  sigset_t original_mask_{};
  sigset_t handled_{};
  std::map<int, std::function<void()>> kept_;
  Descriptor signals_;
  std::unique_ptr<SignalWitness> witness_;
  std::optional<Ending> ending_;
};

}  // namespace gprof_lite::launcher
