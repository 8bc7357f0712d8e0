#pragma once

#include <functional>
#include <memory>
#include <string>

#include "launcher/cli/continuous_options.h"

namespace gprof_lite::launcher {

// Serves GET /metrics with cpp-httplib, on threads of its own.
class MetricsServer {
 public:
  // Takes the port. Throws Failure.
  MetricsServer(const ListenAddress& address, std::function<std::string()> text);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  // Closes the port, and waits for no slow client. `text` is not called afterwards.
  ~MetricsServer();

  // After the program has been forked. False if there is no thread for it.
  bool start();

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace gprof_lite::launcher
