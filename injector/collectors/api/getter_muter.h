#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "injector/collectors/api/api_table.h"
#include "injector/thread.h"
#include "injector/transport/event_queue.h"

namespace gprof_lite::injector {

// Mutes the hot getters that a program calls too often, and then disables their callbacks.
//
// If a callback is disabled while a thread is inside that function, CUPTI 13.0 gives all the
// thread's later calls and kernels one correlation id. So we wait until only one thread has called
// it for a while and that thread is in another function. A thread that turns out to be inside
// enables it again.
class GetterMuter {
 public:
  using Switch = std::function<void(trace::ApiFunction, bool on)>;

  // `set_callback` is called under the lock. With `mutes` false nothing is muted.
  GetterMuter(const ApiTable& table, bool mutes, std::mutex& lock, Switch set_callback);

  // For every callback. True if the function is muted.
  bool on_callback(trace::ApiFunction function, bool entering) noexcept {
    Getter* getter = find(function);
    return getter != nullptr && on_getter_callback(*getter, entering);
  }
  [[nodiscard]] bool is_muted(trace::ApiFunction function) const {
    const Getter* getter = find(function);
    return getter != nullptr && getter->muted.load(std::memory_order_acquire);
  }

  // As a thread's outermost call returns, and would be an event. True if it exceeds the limit.
  bool count(trace::ApiFunction function) noexcept;

  // On the sender thread.
  void report_muted(EventQueue& events, const std::function<bool(trace::ApiLayer)>& is_traced);

 private:
  struct Getter {
    trace::ApiFunction function{};
    std::vector<Getter*> inner;
    std::atomic<std::uint32_t> calls{0};
    std::atomic<bool> muted{false};
    bool reported = false;  // used only by the sender thread
    std::atomic<std::uint32_t> inside{0};
    std::atomic<pthread_t> last_thread{0};
    std::atomic<std::uint32_t> streak{0};           // consecutive calls by last_thread alone
    std::atomic<Clock::time_point> may_disable_at;  // if the streak lasts until then
    std::atomic<bool> disabled{false};
  };

  [[nodiscard]] Getter* find(trace::ApiFunction function) const {
    return function.id < ApiTable::kMaxIds ? in_slot_[ApiTable::slot(function)] : nullptr;
  }
  bool on_getter_callback(Getter& getter, bool entering) noexcept;
  void disable_callbacks() noexcept;

  std::mutex& lock_;
  Switch set_callback_;
  std::deque<Getter> getters_;
  std::array<Getter*, ApiTable::kSlots> in_slot_{};
  std::atomic<bool> any_to_disable_{false};
};

}  // namespace gprof_lite::injector
