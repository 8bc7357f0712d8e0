#include "injector/api_tracer.h"

#include <cstring>
#include <utility>

#include "trace/api_names.h"

namespace gprof_lite::injector {
namespace {

bool is_for_the_session(ApiRole role) {
  return role == ApiRole::opens_window || role == ApiRole::closes_window ||
         role == ApiRole::allocates_managed_memory || role == ApiRole::unloads_code;
}

bool is_an_event(ApiRole role) {
  return role != ApiRole::hidden && role != ApiRole::opens_window && role != ApiRole::closes_window;
}

std::uint32_t result_of(const CUpti_CallbackData& data) {
  std::uint32_t result = 0;
  if (data.functionReturnValue != nullptr) {
    std::memcpy(&result, data.functionReturnValue, sizeof result);
  }
  return result;
}

}  // namespace

ApiTracer::ApiTracer(const Cupti& cupti, CUpti_SubscriberHandle subscriber, Courier& courier,
                     ThreadLog& log, const trace::Settings& settings)
    : cupti_(cupti), subscriber_(subscriber), catalogue_(cupti), settings_(settings), log_(log) {
  for (const ApiCatalogue::Entry& entry : catalogue_.entries()) {
    if (is_for_the_session(entry.role)) watch(entry.function);
    if (entry.role == ApiRole::hot_getter && settings.mute_getters) {
      getters_.emplace_back().function = entry.function;
      getter_in_slot_[ApiCatalogue::slot(entry.function)] = &getters_.back();
    }
    if (trace::callback_name(entry.function).empty()) {
      courier.post([entry](Outbox& outbox) {
        outbox.add_essential(trace::ApiName{entry.function, outbox.intern(entry.callback_name)});
      });
    }
  }
  for (Getter& outer : getters_) {
    for (const trace::ApiFunction inner : catalogue_.inner_getters(outer.function)) {
      outer.inner.push_back(getter(inner));
    }
  }
}

void ApiTracer::set_enabled(bool enabled) {
  const std::scoped_lock lock(switch_mutex_);
  if (enabled && !std::exchange(watching_all_, true)) {
    for (const ApiCatalogue::Entry& entry : catalogue_.entries()) {
      // Runtime calls are watched also to tell which driver calls are the program's own.
      const bool needed = wanted(entry.function.layer) || settings_.driver_calls;
      if (needed && entry.role != ApiRole::hidden && !is_for_the_session(entry.role)) {
        watch(entry.function);
      }
    }
  }
  enabled_ = enabled;
}

void ApiTracer::watch_all(ApiRole role) {
  const std::scoped_lock lock(switch_mutex_);
  for (const ApiCatalogue::Entry& entry : catalogue_.entries()) {
    if (entry.role == role) watch(entry.function);
  }
}

void ApiTracer::on_call(trace::ApiFunction function, const CUpti_CallbackData& data) noexcept {
  if (is_muted(function)) return;
  if (data.callbackSite == CUPTI_API_ENTER) {
    enter(function, data.correlationId);
  } else {
    leave(function, data);
  }
}

void ApiTracer::enter(trace::ApiFunction function, trace::CorrelationId correlation) noexcept {
  const bool traced = enabled_.load(std::memory_order_relaxed) && is_an_event(role(function));
  ThreadLog::OpenCall* open = log_.open_call();
  if (open == nullptr) {
    if (traced) log_.count_dropped();
    return;
  }
  // A getter that another thread muted meanwhile never gets its exit. And should any other exit go
  // missing, the next runtime call starts afresh.
  const bool nested =
      open->entered && !is_muted(open->function) &&
      (function.layer == trace::ApiLayer::driver || correlation == open->correlation);
  if (!nested) *open = {traced ? cupti_.now() : 0, correlation, function, true, traced};
}

void ApiTracer::leave(trace::ApiFunction function, const CUpti_CallbackData& data) noexcept {
  ThreadLog::OpenCall* open = log_.open_call();
  if (open == nullptr || !open->entered || open->function != function) return;
  open->entered = false;
  if (!open->traced) return;
  const trace::Span time{open->start, cupti_.now()};
  if (Getter* hot = getter(function);
      hot != nullptr &&
      hot->calls.fetch_add(1, std::memory_order_relaxed) >= trace::kCallsBeforeMuting) {
    mute(*hot);
  } else if (wanted(function.layer)) {
    log_.append(ThreadLog::Kind::call, trace::ApiCall{.time = time,
                                                      .function = function,
                                                      .thread = this_thread(),
                                                      .correlation = data.correlationId,
                                                      .result = result_of(data)});
  }
}

bool ApiTracer::wanted(trace::ApiLayer layer) const {
  return layer == trace::ApiLayer::runtime ? settings_.runtime_calls : settings_.driver_calls;
}

ApiTracer::Getter* ApiTracer::getter(trace::ApiFunction function) const {
  return function.id < ApiCatalogue::kMaxIds ? getter_in_slot_[ApiCatalogue::slot(function)]
                                             : nullptr;
}

bool ApiTracer::is_muted(trace::ApiFunction function) const {
  const Getter* hot = getter(function);
  return hot != nullptr && hot->muted.load(std::memory_order_acquire);
}

// In the getter's own exit callback, so this thread, at least, is not caught inside it.
void ApiTracer::mute(Getter& getter) noexcept {
  for (Getter* inner : getter.inner) inner->muted = true;
  if (getter.muted.exchange(true) || getter.function.layer != trace::ApiLayer::runtime) return;
  const std::scoped_lock lock(switch_mutex_);
  cupti_.enable_callback(0, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API, getter.function.id);
}

void ApiTracer::announce_muted(Outbox& outbox) {
  for (Getter& hot : getters_) {
    if (hot.muted && wanted(hot.function.layer) && !std::exchange(hot.announced, true)) {
      outbox.add_essential(trace::ApiMuted{hot.function});
    }
  }
}

void ApiTracer::watch(trace::ApiFunction function) const {
  const CUptiResult result =
      cupti_.enable_callback(1, subscriber_, callback_domain(function.layer), function.id);
  // CUPTI may name a function that it no longer traces.
  if (result != CUPTI_ERROR_INVALID_PARAMETER) cupti_.check(result, "enabling API callbacks");
}

}  // namespace gprof_lite::injector
