#include "injector/collectors/activity/activity_collector.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "injector/collectors/activity/record_times.h"

namespace gprof_lite::injector {
namespace {

using namespace std::chrono_literals;

// CUPTI keeps a buffer for each launching thread.
constexpr std::size_t kBufferBytes = std::size_t{1} << 20;
constexpr std::uint32_t kBuffers = 1024;
// For when those are all in use. Its records are only counted.
constexpr std::size_t kOverflowBufferBytes = std::size_t{64} << 10;

constexpr std::string_view kOutOfBuffers = "CUPTI ran out of buffers";

// Bursts are told apart only if there is a flush between them.
Clock::duration flush_period(const trace::Settings& settings) {
  constexpr Clock::duration kUsual = 100ms;
  const auto cycle = std::chrono::microseconds(settings.burst_us) * settings.burst_slots;
  return settings.in_bursts() ? std::clamp<Clock::duration>(cycle / 2, 10ms, kUsual) : kUsual;
}

template <class Record>
trace::Span time_of(const CUpti_Activity& record) {
  return {as<Record>(record).start, as<Record>(record).end};
}

void match_to_launch(const CUpti_Activity& record, LaunchMatcher& matcher) {
  if (is_kernel(record)) {
    matcher.add_kernel(as<CUpti_ActivityKernel9>(record).correlationId,
                       time_of<CUpti_ActivityKernel9>(record));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
    matcher.add_kernel(as<GraphRecord>(record).correlationId, time_of<GraphRecord>(record));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    matcher.add_copy(time_of<CUpti_ActivityMemcpy5>(record));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    matcher.add_copy(time_of<CUpti_ActivityMemset4>(record));
  }
}

// CUPTI's buffer callbacks have no user-data argument.
ActivityCollector* instance = nullptr;

}  // namespace

ActivityCollector::ActivityCollector(CollectorContext& context)
    : context_(context), buffers_(kBufferBytes, kBuffers) {
  instance = this;
  const trace::Settings& settings = context_.settings;
  // Otherwise CUPTI zeroes each buffer on the program's thread, which is slower but as correct.
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cupti_.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  cupti_.check(cupti_.register_buffer_callbacks(request_buffer, complete_buffer),
               "registering buffers");
  // Without these records the devices have numbers but no names.
  cupti_.enable_activity(CUPTI_ACTIVITY_KIND_DEVICE);
  if (settings.details) {
    cupti_.enable_activity(CUPTI_ACTIVITY_KIND_CONTEXT);
    cupti_.enable_activity(CUPTI_ACTIVITY_KIND_STREAM);
  }
  if (settings.latency_timestamps) {
    cupti_.check(cupti_.enable_latency_timestamps(1), "enabling latency timestamps");
  }
  set_size(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, settings.device_buffer_mb);
  set_size(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_CDP, settings.cdp_buffer_mb);
  exit_checks_ = std::make_unique<ExitChecks>(context);
  subscribe();
}

void ActivityCollector::subscribe() {
  context_.enter_driver = [this](ApiRole role, const CUpti_CallbackData& data) {
    window_.enter(role, data);
    if (!window_.is_tracing()) return;
    if (role == ApiRole::launches_kernel) decoder_.names.on_launch(data, context_.log);
    if (context_.on_traced_call) context_.on_traced_call(role, data);
  };
  context_.leave_driver = std::bind_front(&ActivityWindow::leave, &window_);
  CallHandlers& calls = context_.call_handlers;
  if (decoder_.details) {
    calls.add(CallPhase::exit, {ApiRole::launches_kernel}, [this](const DriverCall& call) {
      if (result_of(call.data) == 0) decoder_.local_memory.on_launched(call.data, context_.log);
    });
  }
  calls.add(CallPhase::late_exit, {ApiRole::unloads_code}, [this](const DriverCall& /*call*/) {
    decoder_.names.on_unload();
    decoder_.local_memory.on_unload();
  });
  using Peers = ActivityWindow::Peers;
  calls.add(CallPhase::exit, {ApiRole::counts_devices}, [this](const DriverCall& call) {
    if (result_of(call.data) != CUDA_SUCCESS) return;
    const int count = *parameters<cuDeviceGetCount_params>(call.data).count;
    window_.learn(count == 1 ? Peers::none : Peers::possible);
  });
  calls.add(CallPhase::entry, {ApiRole::reaches_peers},
            [this](auto&&) { window_.learn(Peers::possible); });
  // Missing unified memory counters matter only to a program that uses managed memory.
  calls.add(CallPhase::late_exit, {ApiRole::allocates_managed_memory}, [this](auto&&) {
    if (const CUptiResult result = unified_memory_.exchange(CUPTI_SUCCESS)) {
      sender_.report(trace::ProblemKind::unified_memory_unavailable, 1, cupti_.describe(result));
    }
  });

  using Kind = ThreadLog::Kind;
  context_.decoder_for(Kind::launch) = [this](const ThreadLog::Record& record, auto&&) {
    launches_.expect(record.as<trace::CorrelationId>());
  };
  context_.decoder_for(Kind::launch_name) = std::bind_front(&KernelNames::add, &decoder_.names);
  context_.decoder_for(Kind::local_memory) =
      std::bind_front(&LocalMemory::add, &decoder_.local_memory);
  context_.decode_activity = std::bind_front(&ActivityDecoder::decode, &decoder_);
  context_.add_activity = std::bind_front(&ActivityCollector::add_record, this);
  context_.pause_kernels = std::bind_front(&ActivityWindow::pause_kernels, &window_);
}

void ActivityCollector::set_size(CUpti_ActivityAttribute attribute, std::uint32_t megabytes) const {
  if (megabytes == 0) return;
  std::size_t bytes = std::size_t{megabytes} << 20;
  std::size_t size = sizeof bytes;
  cupti_.check(cupti_.set_attribute(attribute, &size, &bytes), "setting a buffer size");
}

// Any earlier, CUPTI answers that it is not ready for unified memory counters. They then stay on:
// disabled and enabled again, they deliver nothing.
void ActivityCollector::on_driver_ready() {
  driver_ready_ = true;
  const bool wanted = context_.settings.unified_memory;
  if (wanted) unified_memory_ = enable_unified_memory();
  sender_.post_event(trace::DriverReady{wanted && unified_memory_ == CUPTI_SUCCESS});
}

CUptiResult ActivityCollector::enable_unified_memory() {
  // The kinds are numbered from 1, and the first four are the transfers and the faults.
  constexpr std::uint32_t kBasicKinds = 4;
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 8> counters{};
  for (std::uint32_t index = 0; index < counters.size(); ++index) {
    counters[index].scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    counters[index].kind = static_cast<CUpti_ActivityUnifiedMemoryCounterKind>(index + 1);
    counters[index].enable = 1;
  }
  CUptiResult result = cupti_.configure_unified_memory(counters.data(), counters.size());
  if (result != CUPTI_SUCCESS) {
    result = cupti_.configure_unified_memory(counters.data(), kBasicKinds);
  }
  if (result != CUPTI_SUCCESS) return result;
  return cupti_.enable_activity(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void ActivityCollector::start() {
  // CUPTI then leaves out the graphs' nodes. It misses any graph that was instantiated while this
  // was off, so it is on outside the windows too.
  if (context_.settings.gpu_work && !context_.settings.graph_nodes)
    cupti_.check(cupti_.enable_activity(CUPTI_ACTIVITY_KIND_GRAPH_TRACE), "enabling graph tracing");
  thread_.start("gprof-lite-gpu", flush_period(context_.settings),
                std::bind_front(&ActivityCollector::flush_buffers, this));
}

void ActivityCollector::flush(const FlushRequest& request) {
  if (driver_ready_ && !exit_checks_->check_subscription()) return;
  if (!thread_.request(request)) return sender_.report(trace::ProblemKind::flush_timed_out, 1, "");
  sender_.post([this](EventQueue& events) {
    decoder_.graphs.report(events);
    if (const auto missing = launches_.take_missing()) events.add_essential(*missing);
    if (launches_.take_repeat()) {
      events.add_essential(
          trace::Problem{1,
                         "it gave several launches one id, so calls may be missing and NVTX "
                         "ranges may have the wrong work. --profile-api-trace all avoids that",
                         trace::ProblemKind::cupti_failed});
    }
  });
  // Send the records first, so that none is lost if the driver blocks in the next check.
  sender_.flush(request.deadline, /*last=*/false);
  if (launches_.saw_untimed()) exit_checks_->check_for_faults();
  exit_checks_->check_for_proton();
}

void ActivityCollector::flush_buffers(const FlushRequest* request) {
  // Calls that have no callback do not wait, and would keep CUPTI from returning its buffers.
  if (request != nullptr && request->last) {
    close_window();
    if (!context_.settings.graph_nodes) cupti_.disable_activity(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  }
  cupti_.flush_all(kCompletedOnly);
  if (request == nullptr) return;
  // CUPTI keeps a buffer while any work in it is running, so this waits for the GPU with no CUDA
  // call that could block.
  while (buffers_in_use_ > 0 && Clock::now() < request->gpu_deadline) {
    std::this_thread::sleep_for(1ms);
    cupti_.flush_all(kCompletedOnly);
  }
  if (buffers_in_use_ > 0) cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  report_dropped(nullptr, 0);
}

void ActivityCollector::request_buffer(std::uint8_t** buffer, std::size_t* size,
                                       std::size_t* max_records) noexcept {
  *buffer = reinterpret_cast<std::uint8_t*>(instance->buffers_.take());
  *size = kBufferBytes;
  // Given no buffer, CUPTI drops the record and counts it, but before 12.9 it can crash.
  if (*buffer == nullptr) {
    *buffer = static_cast<std::uint8_t*>(std::calloc(kOverflowBufferBytes, 1));
    *size = *buffer != nullptr ? kOverflowBufferBytes : 0;
  }
  *max_records = 0;
  if (*buffer != nullptr) ++instance->buffers_in_use_;
}

void ActivityCollector::complete_buffer(CUcontext context, std::uint32_t stream,
                                        std::uint8_t* buffer, std::size_t /*size*/,
                                        std::size_t valid_bytes) noexcept {
  if (buffer == nullptr) return;
  try {
    if (instance->buffers_.owns(buffer)) {
      instance->sender_.post([=](auto& events) { instance->decode(buffer, valid_bytes, events); });
    } else {
      instance->discard_overflow(buffer, valid_bytes);
    }
    instance->report_dropped(context, stream);
  } catch (...) {
    instance->sender_.count_failure();
  }
  --instance->buffers_in_use_;
}

void ActivityCollector::decode(std::uint8_t* buffer, std::size_t valid_bytes, EventQueue& events) {
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
  while (valid_bytes > 0 &&
         (result = cupti_.next_record(buffer, valid_bytes, &record)) == CUPTI_SUCCESS) {
    add_record(*record, events);
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    const std::string text = "reading a buffer of records gave " + cupti_.describe(result);
    events.add_essential(trace::Problem{1, text, trace::ProblemKind::cupti_failed});
  }
  buffers_.release(reinterpret_cast<std::byte*>(buffer));
}

void ActivityCollector::add_record(CUpti_Activity& record, EventQueue& events) {
  if (cupti_.clock_offset != 0) shift_times(record, cupti_.clock_offset);
  graphs::Launches& graph_launches = decoder_.graphs.launches();
  if (record.kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE &&
      !graph_launches.contains(as<GraphRecord>(record).correlationId)) {
    return;
  }
  bool is_outside = false;
  visit_gpu_work(record, [&](auto& work) {
    is_outside = window_.is_outside(work.correlationId);
    if (work.graphId == 0) return;
    if (work.correlationId == 0) {
      work.correlationId = graph_launches.running(work.graphId, work.start);
    } else if (is_kernel(record)) {
      graph_launches.on_kernel(work.correlationId, work.start);
    }
  });
  if (is_outside) return;
  bool held = false;
  if (is_kernel(record)) {
    const auto& kernel = as<CUpti_ActivityKernel9>(record);
    child_kernels_.on_kernel(kernel.name, events);
    held = context_.hold_kernel && context_.hold_kernel(kernel, events);
  }
  if (!held) decoder_.decode(record, events);
  match_to_launch(record, launches_);
}

void ActivityCollector::discard_overflow(std::uint8_t* buffer, std::size_t valid_bytes) {
  std::uint64_t count = 0;
  for (CUpti_Activity* record = nullptr;
       valid_bytes > 0 && cupti_.next_record(buffer, valid_bytes, &record) == CUPTI_SUCCESS;) {
    ++count;
  }
  std::free(buffer);
  if (count > 0) sender_.report(trace::ProblemKind::records_dropped, count, kOutOfBuffers);
}

void ActivityCollector::report_dropped(CUcontext context, std::uint32_t stream) {
  std::size_t dropped = 0;
  if (cupti_.get_dropped_records(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0) {
    sender_.report(trace::ProblemKind::records_dropped, dropped, kOutOfBuffers);
  }
}

}  // namespace gprof_lite::injector
