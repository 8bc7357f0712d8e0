#pragma once

#include <functional>
#include <map>
#include <utility>

#include "trace/queue/writer.h"

namespace gprof_lite::injector {

// Runs a handler for each command from the launcher, and ignores the commands that have none.
class CommandReader {
 public:
  using Handlers = std::map<trace::Command, std::function<void()>>;

  explicit CommandReader(Handlers handlers) : handlers_(std::move(handlers)) {}

  // Handles all that have arrived, without waiting. Nothing is handled after `finish`.
  void poll(trace::queue::Writer& queue) {
    while (const std::optional<trace::Command> command = queue.next_command()) {
      if (finished_) continue;
      finished_ = command == trace::Command::finish;
      if (const auto found = handlers_.find(*command); found != handlers_.end()) found->second();
    }
  }

 private:
  Handlers handlers_;
  bool finished_ = false;
};

}  // namespace gprof_lite::injector
