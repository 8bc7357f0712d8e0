#pragma once

#include <map>
#include <mutex>

#include "injector/collectors/memory/block_log.h"
#include "injector/collectors/memory/usage.h"
#include "injector/collectors/memory/virtual_memory.h"

namespace gprof_lite::injector::memory {

// Follows every block of memory from the start of CUDA, whatever the windows. It reads the driver's
// calls, since CUPTI's records of allocations have no failures, and are lost with a killed process.
class MemoryCollector final : public Collector {
 public:
  explicit MemoryCollector(CollectorContext& context);

 private:
  struct Gpu {
    trace::Nanoseconds measured = 0;
    std::uint64_t for_graphs = 0;
    std::vector<std::uint64_t> graph_blocks;  // their made-up addresses
  };

  void on_allocation(const DriverCall& call);
  void on_free(const DriverCall& call);
  void before_release(const DriverCall& call);
  void after_management(const DriverCall& call);
  void follow_graph_memory(const DriverCall& call);
  void attach_to_libraries();
  [[nodiscard]] trace::MemoryBlock block_for(const DriverCall& call) const;
  void log_free(std::uint64_t address, trace::Nanoseconds time = 0) const;
  void measure(std::uint32_t device, bool is_urgent);

  CollectorContext& context_;
  BlockLog log_{context_};

  std::atomic<bool> may_have_trimmed_{false};  // a stream-ordered pool
  std::atomic<std::uint64_t> libraries_seen_{0};
  std::atomic<bool> is_attaching_{false};  // it guards the next two
  bool has_pytorch_ = false;
  bool has_cupy_ = false;

  std::mutex mutex_;  // for the rest
  Usage usage_;
  VirtualMemory virtual_memory_;
  std::map<std::uint32_t, Gpu> gpus_;
  std::uint64_t graph_blocks_ = 0;
};

}  // namespace gprof_lite::injector::memory
