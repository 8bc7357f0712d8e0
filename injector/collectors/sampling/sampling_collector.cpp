#include "injector/collectors/sampling/sampling_collector.h"

#include <cstdlib>
#include <utility>

#include "injector/collectors/counters/large_stack.h"
#include "injector/collectors/counters/profiler_call.h"

namespace gprof_lite::injector::sampling {
namespace {

using trace::ProblemKind;

constexpr std::chrono::microseconds kMaxDrainPeriod{50'000};
constexpr std::chrono::milliseconds kDrainTimeout{800};

SamplingCollector* only_collector = nullptr;

// CUPTI loads its counter libraries late, and they make some static objects on first use. So their
// destructors would run before the session's exit handler, under a sampler that still uses them.
void stop_before_destructors() {
  std::atexit([] { only_collector->flush({.last = true}); });
}

}  // namespace

SamplingCollector::SamplingCollector(CollectorContext& context, const Cubins* cubins)
    : context_(context), cubins_(cubins) {
  using trace::StateKind;
  only_collector = this;
  context.sender.post_event(trace::ProcessState{
      cubins != nullptr ? StateKind::samples_lines : StateKind::samples_utilization});
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
       [this](CUpti_CallbackId id, const CUpti_ResourceData& resource) {
         id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED ? on_context_created(resource.context)
                                                   : on_context_destroyed(resource.context);
       }});
  if (cubins != nullptr) follow_captures();
}

void SamplingCollector::follow_captures() {
  CallHandlers& calls = context_.call_handlers;
  calls.add(CallPhase::entry, {ApiRole::begins_capture}, [this](const DriverCall& call) {
    const std::scoped_lock lock(capture_mutex_);
    captures_.began(call.data.context);
  });
  calls.add(CallPhase::early_exit, {ApiRole::begins_capture, ApiRole::ends_capture},
            [this](const DriverCall& call) {
              const std::uint32_t result = result_of(call.data);
              if (call.role == ApiRole::begins_capture ? result != CUDA_SUCCESS
                                                       : counters::has_ended_capture(result))
                captures_.ended(call.data.context);
            });
}

void SamplingCollector::on_context_created(CUcontext context) {
  std::uint32_t device = 0;
  context_.cupti.get_device_id(context, &device);
  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  const auto [found, is_new] = gpus_.try_emplace(device);
  Gpu& gpu = found->second;
  if (is_new) {
    const std::chrono::microseconds interval(context_.settings.utilization_interval_us);
    gpu.thread.start("gprof-lite-samp", std::min(kMaxDrainPeriod, kSamplesPerDrain * interval),
                     [this, &gpu](const FlushRequest* request) { drain(gpu, request); });
  }
  if (gpu.context != nullptr) {
    if (cubins_ != nullptr)
      report_loss("the program has several contexts on one GPU, and CUPTI samples only the first");
    return;
  }
  const std::scoped_lock own(gpu.mutex);
  gpu.context = context;
  attempt(gpu, [&] {
    gpu.sampler = cubins_ != nullptr ? make_pc_sampler(context_, *cubins_, context, device)
                                     : make_pm_sampler(context_, device);
    stop_before_destructors();
    set_running(gpu, window_open_);
  });
}

void SamplingCollector::on_context_destroyed(CUcontext context) {
  // The utilization is the device's, and outlasts a context.
  if (cubins_ == nullptr) return;
  captures_.forget(context);
  const std::scoped_lock lock(mutex_);
  for (auto& entry : gpus_) {
    Gpu& gpu = entry.second;
    if (gpu.context != context) continue;
    const std::scoped_lock own(gpu.mutex);
    attempt(gpu, [&] { finish(gpu); });
    gpu.is_running = false;
    gpu.sampler.reset();
    gpu.context = nullptr;
  }
}

void SamplingCollector::set_window(bool open) noexcept {
  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  window_open_ = open;
  for (auto& entry : gpus_) {
    Gpu& gpu = entry.second;
    const std::scoped_lock own(gpu.mutex);
    attempt(gpu, [&] { set_running(gpu, open); });
  }
}

void SamplingCollector::flush(const FlushRequest& request) {
  if (context_.sender.in_forked_child()) return;
  std::vector<Gpu*> gpus;
  {
    const std::scoped_lock lock(mutex_);
    if (finished_) return;
    finished_ = request.last;
    for (auto& [device, gpu] : gpus_) gpus.push_back(&gpu);
  }
  for (Gpu* gpu : gpus) {
    context_.exit_thread.prolong();
    if (!gpu->thread.request({{}, Clock::now() + kDrainTimeout, request.last}))
      report_loss(
          "CUPTI did not hand over the last ones in time. Synchronise before the program ends");
  }
}

void SamplingCollector::drain(Gpu& gpu, const FlushRequest* request) {
  const std::scoped_lock lock(gpu.mutex);
  attempt(gpu, [&] {
    if (gpu.is_running) {
      gpu.sampler->drain(request != nullptr);
      if (!std::exchange(gpu.was_drained, true) && request == nullptr) stop_before_destructors();
    }
    if (request != nullptr && request->last) return finish(gpu);
    // Only stopping brings out the latest samples.
    if (request != nullptr) set_running(gpu, false);
    set_running(gpu, window_open_);
  });
}

void SamplingCollector::report_loss(std::string_view cause) const {
  context_.sender.report(ProblemKind::gpu_samples_lost, 1, cause);
}

void SamplingCollector::attempt(Gpu& gpu, const std::function<void()>& step) noexcept {
  try {
    counters::with_large_stack(step);
  } catch (const counters::CounterError& error) {
    const std::string option = cubins_ != nullptr ? "--source-lines" : "--utilization";
    if (error.kind() == trace::SkipKind::denied) {
      context_.sender.report(ProblemKind::gpu_sampling_denied, 1, option);
    } else {
      const bool is_busy = std::string_view(error.what()).ends_with("HARDWARE_BUSY");
      context_.sender.report(
          ProblemKind::gpu_sampling_failed, 1,
          option + (gpu.has_run ? " stopped: " : " has no samples: ") +
              (is_busy ? "another process or tool holds the GPU's counters" : error.what()));
    }
    gpu.is_running = false;
    gpu.sampler.reset();
  } catch (const std::exception&) {
    context_.sender.count_failure();
  }
}

void SamplingCollector::set_running(Gpu& gpu, bool running) {
  if (!gpu.sampler || gpu.is_running == running) return;
  const std::scoped_lock lock(capture_mutex_);
  if (captures_.any()) return;
  running ? gpu.sampler->start() : gpu.sampler->stop();
  gpu.is_running = running;
  if (!std::exchange(gpu.has_run, true)) stop_before_destructors();
}

void SamplingCollector::finish(Gpu& gpu) {
  set_running(gpu, false);
  if (!gpu.is_running) return gpu.sampler.reset();
  report_loss("profiling ended during a stream capture, when the last ones cannot be fetched");
}

}  // namespace gprof_lite::injector::sampling
