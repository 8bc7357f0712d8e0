#pragma once

#include <functional>
#include <map>
#include <utility>

#include "injector/transport/launcher_socket.h"

namespace gprof_lite::injector {

// Runs a handler for each command from the launcher, and ignores the commands that have none.
class CommandReader {
 public:
  using Handlers = std::map<trace::Command, std::function<void()>>;

  explicit CommandReader(Handlers handlers) : handlers_(std::move(handlers)) {}

  // Handles all that have arrived, without waiting. Nothing is read after `finish`.
  void poll(LauncherSocket& socket) {
    while (!finished_) {
      const std::optional<trace::Command> command = socket.next_command();
      if (!command) return;
      finished_ = command == trace::Command::finish;
      if (const auto found = handlers_.find(*command); found != handlers_.end()) found->second();
    }
  }

 private:
  Handlers handlers_;
  bool finished_ = false;
};

}  // namespace gprof_lite::injector
