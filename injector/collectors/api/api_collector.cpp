#include "injector/collectors/api/api_collector.h"

#include "injector/collectors/memory/requests.h"
#include "trace/api_names.h"

namespace gprof_lite::injector {
namespace {

bool is_reported(ApiRole role) {
  return role != ApiRole::hidden && role != ApiRole::opens_window && role != ApiRole::closes_window;
}

const char* kernel_of(ApiRole role, const CUpti_CallbackData& data) {
  if (role == ApiRole::launches_kernel) return data.symbolName;
  // If a kernel could not be loaded, its launch has no symbol, but the look-up has its name.
  if (role != ApiRole::finds_kernel) return nullptr;
  return parameters<cuModuleGetFunction_params>(data).name;
}

bool allocates(ApiRole role) {
  return role == ApiRole::allocates || role == ApiRole::allocates_managed_memory;
}

// The runtime and libraries make other driver calls that fail, and expect that.
bool is_notable_failure(ApiRole role, std::uint32_t result) {
  return result != 0 && (is_launch(role) || allocates(role) || trace::is_kernel_fault(result));
}

std::uint64_t refused_bytes(ApiRole role, const CUpti_CallbackData& data) {
  if (!allocates(role) || result_of(data) != CUDA_ERROR_OUT_OF_MEMORY) return 0;
  return memory::request_of(data).bytes;
}

}  // namespace

ApiCollector::ApiCollector(CollectorContext& context)
    : context_(context),
      getters_(table_, settings_.mute_getters, switch_mutex_,
               std::bind_front(&ApiCollector::set_callback, this)) {
  for (const ApiTable::Entry& entry : table_.entries()) {
    if (is_always_enabled(entry.role) || (settings_.memory && is_about_memory(entry.role))) {
      watch(entry.function);
    } else if (table_.excludes_switch(entry.function)) {
      enable_callback(entry.function);
    }
    if (trace::callback_name(entry.function).empty()) {
      context.sender.post([entry](EventQueue& events) {
        events.add_essential(trace::ApiName{entry.function, events.intern(entry.callback_name)});
      });
    }
  }
  context.api_subscriber = this;
  context.call_handlers.add(CallPhase::exit,
                            {ApiRole::allocates, ApiRole::allocates_managed_memory},
                            [this](const DriverCall& call) {
                              ThreadLog::OpenCall* open = log_.open_call();
                              const std::uint64_t bytes = refused_bytes(call.role, call.data);
                              if (open != nullptr && bytes > 0) open->refused_bytes = bytes;
                            });
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING},
       [this](CUpti_CallbackId id, const CUpti_ResourceData& resource) {
         graphs_.on_resource(id, resource,
                             id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && mark_captured());
       }});
  context.decoder_for(ThreadLog::Kind::call) = [this](ThreadLog::Record record, auto& events) {
    auto call = record.as<trace::ApiCall>();
    call.thread = context_.threads.id_of(*record.thread, events);
    if (call.stack != trace::kNoStack) context_.send_stack(call.stack, events);
    if (call.time.end <= context_.first_replay) events.add(call);
  };
  context.decoder_for(ThreadLog::Kind::failure) = std::bind_front(&ApiCollector::add_failure, this);
}

void ApiCollector::open_window() {
  // Callbacks cannot be switched off again, so they would cost as much between bursts as in them.
  if (settings_.in_bursts()) return;
  watch_launches();
  const std::scoped_lock lock(switch_mutex_);
  if (windows_ == 0) {
    for (const ApiTable::Entry& entry : table_.entries()) {
      // Runtime callbacks are also needed to tell which driver calls are the program's own.
      const bool needed = is_traced(entry.function.layer) || settings_.driver_calls;
      if (needed && entry.role != ApiRole::hidden && !is_always_enabled(entry.role)) {
        watch(entry.function);
      }
    }
  }
  window_ = ++windows_;
}

void ApiCollector::close_window() noexcept {
  const std::scoped_lock lock(switch_mutex_);
  window_ = 0;
}

void ApiCollector::stop() {
  const std::scoped_lock lock(switch_mutex_);
  for (const ApiTable::Entry& entry : table_.entries()) set_callback(entry.function, false);
}

void ApiCollector::on_api_call(trace::ApiFunction function, const CUpti_CallbackData& data) {
  const ApiRole role = table_.role(function);
  if (!table_.excludes_switch(function)) return on_watched_call(function, role, data);
  const bool is_entry = data.callbackSite == CUPTI_API_ENTER;
  if (!is_entry) context_.leave_driver(data);
  if (is_watched_[ApiTable::slot(function)].load(std::memory_order_relaxed)) {
    on_watched_call(function, role, data);
  } else if (!is_entry && settings_.in_bursts() && is_notable_failure(role, result_of(data))) {
    log_failure(function, role, data, refused_bytes(role, data));
  }
  if (is_entry) context_.enter_driver(role, data);
}

void ApiCollector::on_watched_call(trace::ApiFunction function, ApiRole role,
                                   const CUpti_CallbackData& data) {
  const bool is_entry = data.callbackSite == CUPTI_API_ENTER;
  const CallHandlers& handlers = context_.call_handlers;
  const unsigned phases = function.layer == trace::ApiLayer::driver ? handlers.phases(role) : 0;
  const auto run = [&](CallPhase phase) {
    if ((phases & CallHandlers::bit(phase)) != 0)
      handlers.run(phase, {role, data, window() != 0, function});
  };
  if (!is_entry) run(CallPhase::early_exit);
  if (!exit_thread_.is_tracing()) {
    if (exit_thread_.is_current_thread()) return run(CallPhase::own_call);
    if (!exit_thread_.wait_for_flush()) {
      if (is_entry) run(CallPhase::untraced_entry);
      return;
    }
  }
  if (!is_entry) run(CallPhase::exit);
  if (const bool muted = getters_.on_callback(function, is_entry); !muted) {
    is_entry ? enter(function, role, data) : leave(function, role, data);
  }
  // If a fatal signal was postponed during this callback, the program must not continue.
  if (!exit_thread_.is_tracing()) exit_thread_.wait_for_flush();
  if (is_entry) return run(CallPhase::entry);
  if (is_always_enabled(role)) on_return(role, data);
  run(CallPhase::late_exit);
}

void ApiCollector::on_return(ApiRole role, const CUpti_CallbackData& data) {
  if (role == ApiRole::begins_capture) {
    watch_launches();
  } else if (role == ApiRole::opens_window || role == ApiRole::closes_window) {
    context_.set_window(role == ApiRole::opens_window);
  } else if (changes_graph(role) && result_of(data) == 0) {
    graphs_.on_change(role, data);
  }
}

bool ApiCollector::mark_captured() noexcept {
  ThreadLog::OpenCall* open = log_.open_call();
  if (open == nullptr || !open->entered) return false;
  open->captured = true;
  return table_.role(open->function) == ApiRole::launches_kernel;
}

void ApiCollector::watch_launches() {
  if (watches_launches_ || settings_.in_bursts()) return;
  const std::scoped_lock lock(switch_mutex_);
  for (const ApiTable::Entry& entry : table_.entries()) {
    // The runtime's callbacks too would add a third to the cost of tracing a launch.
    if (is_launch(entry.role) && entry.function.layer == trace::ApiLayer::driver)
      watch(entry.function);
  }
  watches_launches_ = true;
}

void ApiCollector::enter(trace::ApiFunction function, ApiRole role,
                         const CUpti_CallbackData& data) {
  const trace::CorrelationId correlation = data.correlationId;
  const std::uint32_t now_open = window();
  const bool traced = now_open != 0 && is_reported(role);
  ThreadLog::OpenCall* open = log_.open_call();
  if (open == nullptr) {
    if (traced) log_.count_dropped();
    return;
  }
  // A getter that another thread muted meanwhile never gets its exit. If any other exit
  // callback is missed, the next runtime call resets the state.
  const bool nested =
      open->entered && !getters_.is_muted(open->function) &&
      (function.layer == trace::ApiLayer::driver || correlation == open->correlation);
  if (nested) return;
  *open = {0, correlation, now_open, function, true, traced};
  if (!traced) return;
  if (context_.stack_of_call) open->stack = take_stack(function, role, data);
  open->start = cupti_.now();
}

trace::StackId ApiCollector::take_stack(trace::ApiFunction function, ApiRole role,
                                        const CUpti_CallbackData& data) noexcept {
  try {
    return context_.stack_of_call(function,
                                  role == ApiRole::launches_kernel ? data.symbolName : nullptr);
  } catch (const std::bad_alloc&) {
    context_.sender.count_failure();
    return trace::kNoStack;
  }
}

void ApiCollector::leave(trace::ApiFunction function, ApiRole role,
                         const CUpti_CallbackData& data) {
  ThreadLog::OpenCall* open = log_.open_call();
  if (open == nullptr || !open->entered || open->function != function) return;
  open->entered = false;
  const ThreadLog::OpenCall call = *open;
  const trace::Span time{call.start, call.traced ? cupti_.now() : 0};
  log_result(call, role, data);
  if (!call.traced) return;
  if (!getters_.count(function) && is_traced(function.layer)) {
    log_.append(ThreadLog::Kind::call, trace::ApiCall{.time = time,
                                                      .function = function,
                                                      .correlation = data.correlationId,
                                                      .result = result_of(data),
                                                      .stack = call.stack});
  }
}

void ApiCollector::log_result(const ThreadLog::OpenCall& call, ApiRole role,
                              const CUpti_CallbackData& data) {
  if (const std::uint32_t result = result_of(data); result != 0) {
    // Polling gets "not ready" millions of times. A fault outside a window affects the windows too.
    if ((call.traced && result != CUDA_ERROR_NOT_READY) || trace::is_kernel_fault(result) ||
        (settings_.in_bursts() && is_notable_failure(role, result)))
      log_failure(call.function, role, data, call.refused_bytes);
    return;
  }
  // If its window has closed meanwhile, CUPTI may legitimately have no record of it.
  if (!is_launch(role) || !call.traced || call.captured || !settings_.gpu_work ||
      call.window != window()) {
    return;
  }
  if (role == ApiRole::launches_kernel || graphs_.on_launch(data)) {
    log_.append(ThreadLog::Kind::launch, data.correlationId);
  }
}

void ApiCollector::log_failure(trace::ApiFunction function, ApiRole role,
                               const CUpti_CallbackData& data, std::uint64_t refused_bytes) {
  const char* kernel = kernel_of(role, data);
  log_.append(ThreadLog::Kind::failure,
              trace::FailedCall{cupti_.now(), 1, function, result_of(data), {}, refused_bytes},
              kernel != nullptr ? kernel : "");
}

bool ApiCollector::is_traced(trace::ApiLayer layer) const {
  return layer == trace::ApiLayer::runtime ? settings_.runtime_calls : settings_.driver_calls;
}

void ApiCollector::add_failure(const ThreadLog::Record& record, EventQueue& events) {
  auto call = record.as<trace::FailedCall>();
  call.kernel = events.intern_unless_empty(record.text);
  const FailureKey key{call.function.layer, call.function.id, call.result, call.kernel};
  if (const auto [known, is_new] = failures_.try_emplace(key, call); !is_new) {
    ++known->second.count;
    known->second.bytes = std::max(known->second.bytes, call.bytes);
  }
}

void ApiCollector::poll(EventQueue& events) {
  for (const auto& [key, call] : failures_) events.add(call);
  failures_.clear();
  getters_.report_muted(events, std::bind_front(&ApiCollector::is_traced, this));
}

CUptiResult ApiCollector::set_callback(trace::ApiFunction function, bool on) const {
  return cupti_.enable_callback(on ? 1 : 0, context_.subscriber, callback_domain(function.layer),
                                function.id);
}

void ApiCollector::watch(trace::ApiFunction function) {
  is_watched_[ApiTable::slot(function)] = true;
  enable_callback(function);
}

void ApiCollector::enable_callback(trace::ApiFunction function) const {
  const CUptiResult result = set_callback(function, true);
  // CUPTI may name a function that it no longer traces.
  if (result != CUPTI_ERROR_INVALID_PARAMETER) cupti_.check(result, "enabling API callbacks");
}

}  // namespace gprof_lite::injector
