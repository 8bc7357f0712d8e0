#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>

#include "injector/collectors/api/getter_muter.h"
#include "injector/collectors/api/graph_tracker.h"
#include "injector/collectors/context.h"

namespace gprof_lite::injector {

// Times the program's runtime and driver calls, through CUPTI's callback API, which costs less than
// its activity records. Only a thread's outermost call is an event. The driver's launches are
// watched whatever is traced, so that those that fail, or get no record, are known.
//
// Between windows the callbacks still come and are ignored, because disabling them is not safe
// while other threads are in CUDA (see GetterMuter).
class ApiCollector final : public Collector {
 public:
  // Until the first window, only the functions for which is_always_enabled() are watched. Those
  // that exclude a switch of tracing have callbacks too, for that alone.
  // This and open_window() throw TracingError.
  explicit ApiCollector(CollectorContext& context);

  void open_window() override;
  void close_window() noexcept override;
  void on_api_call(trace::ApiFunction function, const CUpti_CallbackData& data) override;
  void poll(EventQueue& events) override;
  // Disables every callback, which can corrupt correlation ids.
  void stop() override;

 private:
  // On the program's threads.
  void on_watched_call(trace::ApiFunction function, ApiRole role, const CUpti_CallbackData& data);
  void enter(trace::ApiFunction function, ApiRole role, const CUpti_CallbackData& data);
  trace::StackId take_stack(trace::ApiFunction function, ApiRole role,
                            const CUpti_CallbackData& data) noexcept;
  void leave(trace::ApiFunction function, ApiRole role, const CUpti_CallbackData& data);
  void log_result(const ThreadLog::OpenCall& call, ApiRole role, const CUpti_CallbackData& data);
  void log_failure(trace::ApiFunction function, ApiRole role, const CUpti_CallbackData& data,
                   std::uint64_t refused_bytes);
  void on_return(ApiRole role, const CUpti_CallbackData& data);
  // The call that this thread is in has added a node to a graph. True if it is a kernel launch.
  bool mark_captured() noexcept;
  // The driver's, which a stream capture needs even before the first window.
  void watch_launches();
  void watch(trace::ApiFunction function);
  void enable_callback(trace::ApiFunction function) const;
  CUptiResult set_callback(trace::ApiFunction function, bool on) const;
  [[nodiscard]] bool is_traced(trace::ApiLayer layer) const;
  // The number of the window that is open, from 1; else 0.
  [[nodiscard]] std::uint32_t window() const { return window_.load(std::memory_order_acquire); }

  // On the sender thread.
  void add_failure(const ThreadLog::Record& record, EventQueue& events);

  CollectorContext& context_;
  const Cupti& cupti_ = context_.cupti;
  ExitThread& exit_thread_ = context_.exit_thread;
  ThreadLog& log_ = context_.log;
  const trace::Settings settings_ = context_.settings;
  GraphTracker graphs_{context_.sender, cupti_.version()};
  const ApiTable table_{cupti_};
  std::array<std::atomic<bool>, ApiTable::kSlots> is_watched_{};
  std::atomic<std::uint32_t> window_{0};

  // CUPTI leaves it to us to serialise the enabling and disabling of callbacks.
  std::mutex switch_mutex_;
  GetterMuter getters_;
  std::uint32_t windows_ = 0;
  std::atomic<bool> watches_launches_{false};

  // Failed calls that are alike become one event for each poll.
  using FailureKey = std::tuple<trace::ApiLayer, std::uint16_t, std::uint32_t, trace::NameId>;
  std::map<FailureKey, trace::FailedCall> failures_;
};

}  // namespace gprof_lite::injector
