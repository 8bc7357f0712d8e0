#include "injector/counters/counter_tracer.h"

#include <cstdlib>
#include <thread>
#include <utility>

#include "injector/api_tracer.h"
#include "trace/collectives.h"

namespace gprof_lite::injector::counters {
namespace {

using trace::SkipKind;

// How this thread holds the gate, between a call's entry and its exit.
enum class Hold : std::uint8_t { none, shared, alone };
thread_local Hold this_threads_hold = Hold::none;

// Another process may have held the counters. A try can take a fifth of a second.
constexpr std::chrono::seconds kRetryAfter{5};

trace::counters::Request inherited_request() {
  const char* text = std::getenv(trace::counters::kRequestVariable);
  return trace::counters::request_from_text(text != nullptr ? text : "");
}

CUstream stream_of(const CUpti_CallbackData& data) {
  const std::string_view function = data.functionName;
  CUstream stream = nullptr;
  if (function.starts_with("cuLaunchKernelEx")) {
    const auto* config = static_cast<const cuLaunchKernelEx_params*>(data.functionParams)->config;
    stream = config != nullptr ? config->hStream : nullptr;
  } else if (function.starts_with("cuLaunchCooperativeKernel")) {
    stream = static_cast<const cuLaunchCooperativeKernel_params*>(data.functionParams)->hStream;
  } else {
    stream = static_cast<const cuLaunchKernel_params*>(data.functionParams)->hStream;
  }
  return stream == nullptr && function.ends_with("_ptsz") ? CU_STREAM_PER_THREAD : stream;
}

// These results of cuStreamEndCapture end it too.
bool has_ended_capture(std::uint32_t result) {
  return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

}  // namespace

CounterTracer::CounterTracer(const Cupti& cupti, Courier& courier, const ActivityDecoder& decoder,
                             std::function<void()> on_first_replay)
    : cupti_(cupti),
      courier_(courier),
      on_first_replay_(std::move(on_first_replay)),
      selector_(inherited_request()),
      log_(selector_, decoder) {
  courier_.post([this](Outbox& outbox) {
    for (const Description& counter : selector_.counters()) ReplayLog::announce(counter, outbox);
  });
}

void CounterTracer::on_enter(ApiRole role, const CUpti_CallbackData& data, bool in_window) {
  if (this_threads_hold != Hold::none || stopped_) return;
  if (role == ApiRole::launches_kernel && in_window && try_to_count(data)) {
    this_threads_hold = Hold::alone;
  } else {
    gate_.lock_shared();
    this_threads_hold = Hold::shared;
  }
  ++calls_;
}

void CounterTracer::on_exit(ApiRole role, const CUpti_CallbackData& data) {
  if (role == ApiRole::ends_capture && has_ended_capture(result_of(data))) {
    captures_.ended(data.context);
  } else if (role == ApiRole::begins_capture && result_of(data) == CUDA_SUCCESS) {
    captures_.began(data.context);
  }
  if (!holds(role)) return;
  const Hold hold = std::exchange(this_threads_hold, Hold::none);
  if (hold == Hold::shared) gate_.unlock_shared();
  if (hold != Hold::alone) return;
  const Locks locks{std::unique_lock(turn_, std::adopt_lock),
                    std::unique_lock(gate_, std::adopt_lock)};
  finish(replay_, result_of(data) == CUDA_SUCCESS);
}

void CounterTracer::on_next_pass(const CUpti_ResourceData& module) {
  if (this_threads_hold != Hold::alone) return;
  log_.note_pass();
  output_.begin(static_cast<const CUpti_ModuleResourceData*>(module.resourceDescriptor));
}

void CounterTracer::on_context_destroyed(CUcontext context) {
  captures_.forget(context);
  std::unique_lock turn(turn_, std::defer_lock);
  if (this_threads_hold != Hold::alone) turn.lock();
  idle_.forget(context);
  for (auto& [id, device] : devices_) {
    if (device.context == context) device.profiler.reset();
  }
}

void CounterTracer::stop() {
  const std::scoped_lock turn(turn_);
  stopped_ = true;
}

bool CounterTracer::try_to_count(const CUpti_CallbackData& data) {
  // Without these the launch is about to fail.
  if (data.symbolName == nullptr || data.context == nullptr) return false;
  CUstream stream = stream_of(data);
  if (captures_.has(stream)) return false;
  Launch launch{data.symbolName, {.context = data.contextUid}, data.correlationId};
  cupti_.get_device_id(data.context, &launch.queue.device);
  cupti_.get_stream_id(data.context, stream, 0, &launch.queue.stream);
  const Selector::CounterIds chosen = selector_.choose(launch.symbol, launch.queue);
  if (chosen.empty()) return false;
  if (trace::is_collective(launch.symbol)) return skip(launch, SkipKind::waits_for_others);

  Locks locks{std::unique_lock(turn_), std::unique_lock(gate_, std::defer_lock)};
  Device& device = devices_[launch.queue.device];
  if (const auto known = device.failures.find(chosen);
      known != device.failures.end() && Courier::Clock::now() < known->second.until) {
    return skip(launch, known->second.error.kind(), known->second.error.what());
  }
  if (!clear_the_way(data.context, locks)) {
    return !stopped_ &&
           skip(launch, captures_.any() ? SkipKind::during_capture : SkipKind::gpu_busy);
  }
  try {
    start(device, data.context, launch, chosen);
  } catch (const CounterError& error) {
    device.profiler.reset();
    const auto until = error.kind() == SkipKind::failed ? Courier::Clock::now() + kRetryAfter
                                                        : Courier::Clock::time_point::max();
    device.failures.insert_or_assign(chosen, Failure{error, until});
    return skip(launch, error.kind(), error.what());
  }
  locks.turn.release();
  locks.gate.release();
  return true;
}

// What it waits for may need a launch by another thread, so it lets go of both locks as it waits.
bool CounterTracer::clear_the_way(CUcontext context, Locks& locks) {
  constexpr std::chrono::microseconds kPause{200};
  const auto pause = [&] {
    if (locks.gate) locks.gate.unlock();
    locks.turn.unlock();
    std::this_thread::sleep_for(kPause);
    locks.turn.lock();
  };
  // By its pauses, since another thread's replay may rightly keep it waiting for any time.
  const auto close_gate = [&] {
    for (auto left = IdleWait::kPatience / kPause; !locks.gate.try_lock(); --left) {
      if (left == 0) return false;
      pause();
    }
    return !stopped_ && !captures_.any();
  };
  return close_gate() && idle_.wait(context, [&] {
    const std::uint64_t calls = calls_;
    pause();
    if (!close_gate()) return IdleWait::Pause::give_up;
    return calls != calls_ ? IdleWait::Pause::more_work : IdleWait::Pause::nothing;
  });
}

void CounterTracer::start(Device& device, CUcontext context, const Launch& launch,
                          const Selector::CounterIds& chosen) {
  if (!device.chip) device.chip = std::make_unique<Chip>(cupti_, context, launch.queue.device);
  const Plan& plan = plan_for(device, chosen);
  if (!device.profiler || device.context != context || device.plan != &plan) {
    device.profiler.reset();
    device.profiler = std::make_unique<RangeProfiler>(cupti_, context, plan.schedule());
    device.context = context;
    device.plan = &plan;
  }
  log_.note_pass();
  device.profiler->start();
  replay_ = {launch, &device, cupti_.now()};
  courier_.post([this, launch](Outbox& /*outbox*/) { log_.begin(launch); });
  if (first_replay_ > replay_.start) {
    first_replay_ = replay_.start;
    courier_.post_event(trace::ProcessState{trace::StateKind::replayed});
    on_first_replay_();
  }
}

const Plan& CounterTracer::plan_for(Device& device, const Selector::CounterIds& chosen) {
  if (const auto known = device.plans.find(chosen); known != device.plans.end()) {
    return known->second;
  }
  std::vector<Description> counters;
  for (const std::uint32_t id : chosen) counters.push_back(selector_.counters()[id]);
  const Plan& plan = device.plans.try_emplace(chosen, *device.chip, counters).first->second;
  courier_.post([&plan](Outbox& outbox) {
    for (const Description& counter : plan.modern()) ReplayLog::announce(counter, outbox);
  });
  return plan;
}

void CounterTracer::finish(const Replay& replay, bool launched) {
  output_.end(replay.device->plan->schedule().passes);
  const Launch& launch = replay.launch;
  trace::Span time{};
  std::vector<Reading> readings;
  try {
    const std::vector<double> values = replay.device->profiler->stop();
    time = {replay.start, replay.start + Plan::duration(values)};
    readings = replay.device->plan->readings(values);
  } catch (const CounterError& error) {
    if (launched) skip(launch, SkipKind::replay_failed, error.what());
  }
  courier_.post([this, launch, launched, time, readings = std::move(readings)](Outbox& outbox) {
    if (!launched) return log_.forget(launch.correlation);
    log_.finish(launch, time, readings, outbox);
  });
}

bool CounterTracer::skip(const Launch& launch, SkipKind kind, const std::string& detail) {
  courier_.post(
      [this, launch, kind, detail](Outbox& outbox) { log_.skip(launch, kind, detail, outbox); });
  return false;
}

}  // namespace gprof_lite::injector::counters
