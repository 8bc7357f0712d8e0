#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "launcher/collect/process_stream.h"
#include "launcher/process/child.h"
#include "launcher/process/clock.h"
#include "launcher/process/descendants.h"

namespace gprof_lite::launcher {

// Accepts a connection from each process that starts CUDA, and reads them all as events arrive.
class Receiver {
 public:
  using Streams = std::vector<std::unique_ptr<ProcessStream>>;

  static constexpr std::chrono::seconds kDrainTime{1};

  Receiver(int listener, ProcessStream::Setup setup);

  // Waits for events, connections or signals, until the deadline at most, and handles them.
  void poll_once(Child& child, Clock::time_point deadline);
  void accept_all();
  void stop_accepting() { listener_ = -1; }

  // Collects until `done` or the deadline.
  void run_until(Child& child, const std::function<bool()>& done, Clock::time_point deadline);

  // Asks every process to flush its records and stop tracing, and collects until they have.
  void finish_all(Child& child, std::chrono::seconds timeout);

  // Collects, for kDrainTime at most, until every process has flushed its records and those that
  // could still connect have exited. Returns the ones that have not exited, as "NAME (PID)".
  std::vector<std::string> wait_for_descendants(Child& child, const std::string& socket);

  // In the order in which they connected.
  [[nodiscard]] const Streams& streams() const { return streams_; }
  [[nodiscard]] const std::vector<ProcessStream*>& open_streams() const { return open_; }

 private:
  int listener_;
  ProcessStream::Setup setup_;
  Descendants descendants_;
  Streams streams_;
  std::vector<ProcessStream*> open_;
  std::vector<std::byte> buffer_;
  bool out_of_descriptors_ = false;
};

}  // namespace gprof_lite::launcher
