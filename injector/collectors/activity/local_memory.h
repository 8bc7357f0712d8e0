#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <unordered_map>

#include "injector/cupti.h"
#include "injector/transport/event_queue.h"
#include "injector/transport/thread_log.h"

namespace gprof_lite::injector {

// Gives kernel records their local memory per thread. CUPTI leaves that at 0 for a kernel's arrays
// and spills, so the driver is queried, once for each kernel that is launched.
class LocalMemory {
 public:
  // These two on the program's threads: when the driver's launch has succeeded, and when code has
  // been unloaded, after which its handles may be reused.
  void on_launched(const CUpti_CallbackData& data, ThreadLog& log) noexcept;
  void on_unload() noexcept;

  // These two on the sender thread.
  void add(const ThreadLog::Record& record, EventQueue& events);
  [[nodiscard]] std::uint32_t bytes_of(trace::NameId kernel) const;

 private:
  FunctionAttributes attributes_;
  // Two kernels that share a slot only cause extra queries.
  std::array<std::atomic<CUfunction>, 8191> queried_{};
  std::unordered_map<trace::NameId, std::uint32_t> bytes_;
};

}  // namespace gprof_lite::injector
