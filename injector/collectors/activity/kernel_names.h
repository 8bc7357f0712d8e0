#pragma once

#include <cupti.h>

#include <atomic>
#include <deque>
#include <unordered_map>

#include "injector/transport/event_queue.h"
#include "injector/transport/thread_log.h"

namespace gprof_lite::injector {

inline constexpr std::uint32_t kCuptiWithRightNames = 130401;  // 13.4 Update 1

// Gives kernel records their correct names.
//
// Before 13.4 Update 1, CUPTI remembers a name by the driver's address for it. Once a module is
// unloaded and the address reused, its records carry the old kernel's name. The launch callback's
// name stays correct, so from the first unload on we use that.
class KernelNames {
 public:
  void on_unload() noexcept { saw_unload_ = true; }

  // On the program's threads, as the driver's launch begins.
  void on_launch(const CUpti_CallbackData& data, ThreadLog& log) const noexcept;

  // These two on the sender thread, which reads the log before the records.
  void add(const ThreadLog::Record& launch, EventQueue& events);
  trace::NameId name_of(const CUpti_ActivityKernel9& record, EventQueue& events);

 private:
  std::atomic<bool> saw_unload_{false};
  std::unordered_map<trace::CorrelationId, trace::NameId> launched_;
  std::deque<trace::CorrelationId> oldest_first_;
};

}  // namespace gprof_lite::injector
