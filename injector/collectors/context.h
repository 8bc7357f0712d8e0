// What the session gives to every collector, and how collectors subscribe to callbacks.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <vector>

#include "injector/collectors/api/api_table.h"
#include "injector/collectors/collector.h"
#include "injector/session/exit_thread.h"
#include "injector/transport/thread_ids.h"
#include "trace/settings.h"

namespace gprof_lite::injector {

// The points in a driver call's callbacks at which other collectors than the API's can act.
enum class CallPhase : std::uint8_t {
  entry,           // the call's start time has been taken
  untraced_entry,  // in place of that, after the last flush
  early_exit,      // even after the last flush, and before this thread waits for one
  exit,            // before the end time; a CUDA call made now is not reported as the program's
  late_exit,       // the call has been recorded
  own_call,        // the entry or exit of a call that the exit thread makes during a flush
};

struct DriverCall {
  ApiRole role;
  const CUpti_CallbackData& data;
  bool in_window;
  trace::ApiFunction function;
};

// Handlers by phase and role, so that a call costs only those that asked for it.
class CallHandlers {
 public:
  using Handler = std::function<void(const DriverCall&)>;

  void add(CallPhase phase, std::initializer_list<ApiRole> roles, const Handler& handler) {
    for (const ApiRole role : roles) {
      ForRole& own = roles_[static_cast<std::size_t>(role)];
      own.phases |= bit(phase);
      own.handlers.emplace(own.handlers.begin(), phase, handler);
    }
  }
  // The bits of the phases that have handlers.
  [[nodiscard]] unsigned phases(ApiRole role) const {
    return roles_[static_cast<std::size_t>(role)].phases;
  }
  static unsigned bit(CallPhase phase) { return 1U << static_cast<unsigned>(phase); }

  // The latest to be added runs first.
  void run(CallPhase phase, const DriverCall& call) const {
    for (const auto& [its_phase, handler] : roles_[static_cast<std::size_t>(call.role)].handlers) {
      if (its_phase == phase) handler(call);
    }
  }

 private:
  struct ForRole {
    unsigned phases = 0;
    std::vector<std::pair<CallPhase, Handler>> handlers;
  };
  std::array<ForRole, kApiRoles> roles_;
};

struct ResourceHandler {
  std::vector<CUpti_CallbackId> ids;  // the session enables these
  std::function<void(CUpti_CallbackId, const CUpti_ResourceData&)> run;
};

struct CollectorContext {
  const trace::Settings& settings;
  SenderThread& sender;
  ExitThread& exit_thread;
  ThreadLog& log;
  std::function<void(bool open)> set_window;
  const Cupti cupti;
  CUpti_SubscriberHandle subscriber = nullptr;
  // When the first kernel replay began. Host times after that are distorted, and are not reported.
  std::atomic<trace::Nanoseconds> first_replay{UINT64_MAX};
  std::atomic<bool> saw_condition{false};  // a graph has a conditional node

  // The rest is set only by the collectors' constructors. These three run on the program's threads:
  // the first gets CUPTI's runtime and driver callbacks, and runs the second.
  Collector* api_subscriber = nullptr;
  CallHandlers call_handlers;
  std::vector<ResourceHandler> resource_handlers;
  // Just before and after each call that ApiTable::excludes_switch(), whatever is traced.
  std::function<void(ApiRole, const CUpti_CallbackData&)> enter_driver;
  std::function<void(const CUpti_CallbackData&)> leave_driver;
  // Null except for stacks in bursts. It follows enter_driver while GPU work is traced.
  std::function<void(ApiRole, const CUpti_CallbackData&)> on_traced_call;
  // Null unless stacks are taken. `kernel` is null except in a launch.
  std::function<trace::StackId(trace::ApiFunction, const char* kernel)> stack_of_call;
  // For a framework's allocations, which are many: without native frames below Python's.
  std::function<trace::StackId()> stack_of_tensor;
  // No kernel gets a record between a call with true and one with false.
  std::function<void(bool paused)> pause_kernels;
  // Null except under --continuous. It does not wait.
  std::function<void()> start_full_trace;

  // These run on the sender thread. A collector can hold a kernel's record back, by returning true,
  // and pass it to decode_activity later. add_activity takes a record as if it came from CUPTI.
  std::function<bool(const CUpti_ActivityKernel9&, EventQueue&)> hold_kernel;
  std::function<void(const CUpti_Activity&, EventQueue&)> decode_activity;
  std::function<void(CUpti_Activity&, EventQueue&)> add_activity;
  std::function<void(trace::StackId, EventQueue&)> send_stack;  // before an event that has it
  using LogDecoder = std::function<void(const ThreadLog::Record&, EventQueue&)>;
  std::array<LogDecoder, ThreadLog::kKinds> log_decoders;
  ThreadIds threads;

  LogDecoder& decoder_for(ThreadLog::Kind kind) {
    return log_decoders[static_cast<std::size_t>(kind)];
  }
};

// Adds the collectors that the settings ask for. If one throws, the earlier ones stay in the list.
void add_collectors(CollectorContext& context, CollectorList& list);

}  // namespace gprof_lite::injector
