#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "launcher/child.h"
#include "reporters/process_statistics.h"
#include "reporters/report.h"

namespace gprof_lite::launcher {

// Accepts a connection from each process that starts CUDA, and folds its events as they arrive.
class Collector {
 public:
  // How long other processes get to finish once the program itself has ended.
  static constexpr std::chrono::seconds kGrace{1};

  using OnTracing = std::function<void(const reporters::ProcessStatistics&)>;

  // `on_tracing` is called when a process has found its GPU.
  Collector(int listener, OnTracing on_tracing);
  ~Collector();

  // Returns when the program has ended and the others have finished or had their grace.
  void run(Child& child);

  // Adds the processes, in the order in which they connected.
  void add_to(reporters::RunReport& run) const;

 private:
  class Connection;

  void accept_all();
  void serve(Child& child, int timeout_ms);

  int listener_;
  OnTracing on_tracing_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<Connection*> open_;
  std::vector<std::byte> buffer_;
  bool out_of_descriptors_ = false;
};

}  // namespace gprof_lite::launcher
