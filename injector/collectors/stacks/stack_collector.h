#pragma once

#include <bitset>
#include <optional>

#include "injector/collectors/stacks/graph_nodes.h"
#include "injector/collectors/stacks/sampler.h"

namespace gprof_lite::injector::stacks {

// Gives a call stack to each call that queues work, waits, allocates or loads code, and to each
// node of a graph; and samples the threads between those calls.
class StackCollector final : public Collector {
 public:
  explicit StackCollector(CollectorContext& context);

  void start() override {
    if (sampler_) sampler_->start();
  }
  void open_window() override {
    if (sampler_) sampler_->set_active(true);
  }
  void close_window() noexcept override {
    if (sampler_) sampler_->set_active(false);
  }
  void flush(const FlushRequest& request) override;
  void stop() override {
    if (sampler_) sampler_->stop();
  }

 private:
  CallStacks stacks_;
  GraphNodes graph_nodes_;
  std::optional<Sampler> sampler_;
  std::bitset<ApiTable::kSlots> wanted_;  // by ApiTable::slot()
};

}  // namespace gprof_lite::injector::stacks
