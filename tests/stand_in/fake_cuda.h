#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "hooks.h"

namespace stand_in {

struct Function {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
};

// By its name as programs write it. Throws std::invalid_argument.
Function function_named(std::string_view name);

// What the callbacks of a call tell the subscriber.
struct CallDetails {
  const char* symbol = nullptr;
  std::uint32_t result = 0;
  const void* parameters = nullptr;
  bool waits = false;  // it returns at the time to which its work has moved the clock
};

// Makes the callbacks and records that CUDA would, on a clock of its own. Without the stand-in
// CUPTI in the process it does nothing, as CUDA works without a profiler.
class FakeCuda {
 public:
  static constexpr std::uint64_t kCallNanoseconds = 1000;

  using Details = CallDetails;

  // Loads the injection library, through the stand-in driver.
  void load();
  void finish_start_up();
  void create_context();

  // Calls the first function, which calls the next, and so on. The innermost one does the work,
  // which is given its correlation id.
  using Work = std::function<void(std::uint32_t correlation)>;
  void call(std::span<const Function> functions, const Work& work = {},
            const Details& details = {});

  void api_callback(Function function, CUpti_ApiCallbackSite site, std::uint32_t correlation,
                    std::uint64_t time, const Details& details = {}) const;
  void other_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const;
  void graph_callback(CUpti_CallbackId id, void* graph) const;
  [[nodiscard]] bool is_watched(Function function) const;

  void record_bytes(std::span<const std::byte> bytes, std::chrono::milliseconds running = {}) const;
  template <class Record>
  void record(const Record& record, std::chrono::milliseconds running = {}) const {
    record_bytes(std::as_bytes(std::span(&record, 1)), running);
  }

  [[nodiscard]] bool records(CUpti_ActivityKind kind) const {
    return hooks_ != nullptr && hooks_->activities().is_enabled(kind);
  }
  // Call it in each launch of the one graph, with the id of that launch.
  void run_graph_nodes(std::uint32_t launch);
  void set_fault(std::uint32_t result) const;
  [[nodiscard]] std::uint32_t fault() const;
  void hold_lock_briefly() const;

  // Advances the clock a little, and sets what cuptiGetTimestamp returns on this thread.
  void tick();

  // Returns the time before the step.
  std::uint64_t advance(std::uint64_t nanoseconds) { return clock_.fetch_add(nanoseconds); }
  void skip_ids(std::uint32_t count) { correlations_ += count; }

 private:
  const Hooks* hooks_ = nullptr;
  std::atomic<std::uint64_t> clock_{first_time()};
  std::atomic<std::uint32_t> correlations_{0};
  std::atomic<std::uint32_t> last_traced_launch_{0};
};

// A copy of the text that lasts to the end of the process, as CUPTI's names do.
const char* lasting(const std::string& text);

}  // namespace stand_in
