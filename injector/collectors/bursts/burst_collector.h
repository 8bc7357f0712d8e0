#pragma once

#include <condition_variable>
#include <mutex>
#include <random>

#include "injector/collectors/activity/activity_collector.h"

namespace gprof_lite::injector {

// For --continuous: switches GPU tracing on for one random slot of each cycle (trace/burst_plan.h).
//
// CUPTI records the work that is queued during a burst, however much later it runs. Once all of it
// has been delivered, a Bursts event closes the sample. The schedule does not wait for that, or it
// would depend on what was caught; a burst that begins sooner joins the same sample.
class BurstCollector final : public Collector {
 public:
  // Throws TracingError.
  explicit BurstCollector(CollectorContext& context);

  void start() override;
  void open_window() override { set(in_window_, true); }
  void close_window() noexcept override { set(in_window_, false); }
  void on_driver_ready() override { activities_.on_driver_ready(); }
  void stop() override { activities_.stop(); }
  void flush(const FlushRequest& request) override;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void set(bool& flag, bool value);
  void run();
  void run_cycle(Lock& lock);
  void take_burst(Lock& lock);
  void take_full_trace(Lock& lock);
  // Each returns how long it took, and ends early for a flush.
  Clock::duration trace_for(Lock& lock, Clock::duration length);
  Clock::duration wait_for_records(Lock& lock, Clock::time_point deadline);
  void idle_until(Lock& lock, Clock::time_point time);
  [[nodiscard]] bool has_traced_too_little() const;
  void close_sample();
  void end_full_trace();

  CollectorContext& context_;
  ActivityCollector activities_{context_};
  const Clock::duration burst_ = std::chrono::microseconds(context_.settings.burst_us);
  const Clock::duration cycle_ = burst_ * context_.settings.burst_slots;
  std::minstd_rand random_{std::random_device()()};

  std::mutex mutex_;  // for the rest; never held while CUPTI is switched
  std::condition_variable changed_;
  bool in_window_ = false;
  bool flushing_ = false;  // it stays set after the last flush
  bool is_tracing_ = false;
  bool wants_full_trace_ = false;
  bool in_full_trace_ = false;
  bool sample_was_blocked_ = false;
  Clock::time_point cycle_start_;
  trace::Bursts sample_{};
};

}  // namespace gprof_lite::injector
