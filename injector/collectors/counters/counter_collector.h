// Reads the hardware counters of the launches that the user selected.
//
//   the driver's launch:  enter ── choose, lock, wait for the GPU, start
//                                  CUPTI runs the kernel once for each pass
//                         exit ─── stop, post the readings, unlock
//
// The profiler would count any launch in the context, and a replay would break any stream capture.
// So every launch, and the start of every capture, holds launch_mutex_ from its entry to its exit:
// exclusively if it is counted, and otherwise shared. Lock order: profiler_mutex_, launch_mutex_.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "injector/collectors/counters/captures.h"
#include "injector/collectors/counters/first_pass_output.h"
#include "injector/collectors/counters/heap_kernels.h"
#include "injector/collectors/counters/idle_wait.h"
#include "injector/collectors/counters/replay_log.h"
#include "injector/collectors/nvtx/nvtx_collector.h"

namespace gprof_lite::injector::counters {

class CounterCollector final : public Collector {
 public:
  explicit CounterCollector(CollectorContext& context);

  void poll(EventQueue& events) override { log_.send(events); }
  void flush(const FlushRequest& request) override;
  // Waits for a replay to end. After this no call takes the locks, so callbacks may be disabled.
  void stop() override;

 private:
  struct Failure {
    CounterError error;
    Clock::time_point until;  // when to try again
  };
  // One context at a time can have a device's counters.
  struct Device {
    std::unique_ptr<Chip> chip;
    std::map<Selector::CounterIds, Plan> plans;
    std::map<Selector::CounterIds, Failure> failures;
    CUcontext context = nullptr;
    const Plan* plan = nullptr;
    std::unique_ptr<RangeProfiler> profiler;
  };
  struct Replay {
    Launch launch;
    Device* device;
    trace::Nanoseconds start;
    bool uses_heap;
  };
  struct Locks {
    std::unique_lock<std::mutex> profiler;
    std::unique_lock<std::shared_mutex> launches;
  };

  // On the program's threads.
  void on_entry(const DriverCall& call, bool may_count);
  void on_exit(const DriverCall& call);
  void on_next_pass(const CUpti_ResourceData& module);
  void on_context_destroyed(CUcontext context);

  // If true, the profiler has started and this thread has both locks.
  bool try_to_start(const CUpti_CallbackData& data);
  bool wait_until_idle(CUcontext context, Locks& locks);
  // False if the launch was skipped.
  bool start_replay(Device& device, const CUpti_CallbackData& data, const Launch& launch,
                    const Selector::CounterIds& chosen, std::size_t stack_bytes);
  const Plan& plan_for(Device& device, const Selector::CounterIds& chosen);
  [[nodiscard]] std::uint64_t saved_bytes() const;
  void finish_replay(const Replay& replay, const CUpti_CallbackData& data);
  void resume_tracing(const Launch& launch, const CUpti_CallbackData& data);
  // Always false: the launch is not counted.
  bool skip(const Launch& launch, trace::SkipKind kind, const std::string& detail = "");

  CollectorContext& context_;
  const Cupti& cupti_ = context_.cupti;
  SenderThread& sender_ = context_.sender;
  NvtxCollector& nvtx_ = NvtxCollector::instance();
  decltype(&cuMemGetInfo) get_memory_ = driver_function("cuMemGetInfo_v2");
  decltype(&cuCtxSynchronize) synchronize_ = driver_function("cuCtxSynchronize");
  FunctionAttributes attributes_;
  Selector selector_;
  ReplayLog log_{selector_, context_};
  Captures captures_;
  HeapKernels heap_kernels_;
  std::atomic<bool> stopped_{false};
  std::shared_mutex launch_mutex_;
  std::atomic<std::uint64_t> calls_{0};  // that have held launch_mutex_

  std::mutex profiler_mutex_;  // held to count a launch, and guards the members below
  FirstPassOutput output_;
  IdleWait idle_;
  std::map<std::uint32_t, Device> devices_;
  Replay replay_{};
  std::set<std::string> symbols_;  // that our own records point to
};

}  // namespace gprof_lite::injector::counters
