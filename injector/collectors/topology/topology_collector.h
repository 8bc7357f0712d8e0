#pragma once

#include "injector/collectors/context.h"

namespace gprof_lite::injector::topology {

// Reads once, at start-up, how every GPU that NVML knows is connected.
class TopologyCollector final : public Collector {
 public:
  explicit TopologyCollector(CollectorContext& context) : sender_(context.sender) {}

  void start() override;

 private:
  SenderThread& sender_;
};

}  // namespace gprof_lite::injector::topology
