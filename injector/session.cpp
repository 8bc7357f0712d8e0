#include "injector/session.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "injector/cupti_search.h"
#include "trace/settings.h"

namespace gprof_lite::injector {
namespace {

using namespace std::chrono_literals;

// How long after the program's exit we wait for running kernels, for CUPTI, and for the launcher.
constexpr auto kGpuPatience = 700ms;
constexpr auto kFlushDeadline = 900ms;
constexpr auto kSendDeadline = 1000ms;

// CUPTI's state domain, which CUDA 12.0's headers lack.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;
struct StateData {
  CUptiResult result;
  const char* message;
};

Session* session = nullptr;

// The launcher cannot know of a process that it never heard from.
void say_unprofiled(const char* reason) noexcept {
  dprintf(STDERR_FILENO, "==%d== Warning: No profile of this process: %s.\n", getpid(), reason);
}

}  // namespace

void Session::start_once() noexcept {
  static std::atomic_flag started;
  const char* socket = std::getenv(trace::kSocketVariable);
  if (socket == nullptr || started.test_and_set()) return;
  try {
    session = new Session(LauncherSocket::connect(socket));
    session->start();
  } catch (const std::system_error& error) {
    // A process that outlived the launcher is not expected in its report.
    if (error.code() != std::errc::no_such_file_or_directory &&
        error.code() != std::errc::connection_refused) {
      say_unprofiled(error.what());
    }
  } catch (const std::exception& error) {
    say_unprofiled(error.what());
  }
}

void Session::start() {
  pthread_atfork(nullptr, nullptr, [] {
    session->courier_.disown();
    if (session->nvtx_ != nullptr) session->nvtx_->set_enabled(false);
  });
  courier_.start([this](Outbox& outbox) { collect(outbox); });
  exit_gate_.start([this] { finish(); });
  try {
    attach();
  } catch (const TracingError& error) {
    detach();
    courier_.report(error.kind(), 1, error.what());
  } catch (const std::exception& error) {
    detach();
    courier_.report(trace::ProblemKind::cupti_failed, 1, error.what());
  }
  // Registered after CUPTI's own exit hooks, so that it runs before them.
  std::atexit([] {
    // A forked child has none of our threads.
    if (!session->courier_.disowned()) session->exit_gate_.request_and_wait(kSendDeadline);
  });
}

void Session::attach() {
  nvtx_ = &NvtxTracer::instance();
  cupti_ = std::make_unique<Cupti>(open_cupti());
  const Cupti& cupti = *cupti_;
  // Holding the subscription also keeps a profiler inside the program from taking our buffers.
  cupti.check(cupti.subscribe(&subscriber_, on_callback, this), "subscribing");
  activities_ = std::make_unique<ActivityTracer>(cupti, courier_, kernel_names_, settings_);
  api_calls_ = std::make_unique<ApiTracer>(cupti, subscriber_, courier_, nvtx_->log(), settings_);
  cupti.check(cupti.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                                    CUPTI_CBID_RESOURCE_CU_INIT_FINISHED),
              "enabling resource callbacks");
  cupti.enable_callback(1, subscriber_, kStateDomain, kFatalError);
  nvtx_->attach(cupti);
  if (settings_.from_start) set_window(true);
  activities_->start_flushing();
  attached_ = true;
}

void Session::detach() noexcept {
  if (nvtx_ != nullptr) nvtx_->set_enabled(false);
  if (activities_) activities_->disable();
  if (subscriber_ != nullptr) cupti_->unsubscribe(subscriber_);
}

void Session::collect(Outbox& outbox) {
  if (outbox.socket().finish_requested()) exit_gate_.request();
  if (!attached_) return;
  nvtx_->log().drain([&](const ThreadLog::Record& record) {
    if (record.kind == ThreadLog::Kind::call) {
      outbox.add(record.as<trace::ApiCall>());
    } else if (record.kind == ThreadLog::Kind::launch) {
      kernel_names_.add(record, outbox);
    } else {
      nvtx_->decode(record, outbox);
    }
  });
  note_dropped(outbox, nvtx_->log().take_dropped(), "the buffers for API and NVTX calls were full");
  api_calls_->announce_muted(outbox);
}

void Session::finish() {
  const Courier::Clock::time_point now = Courier::Clock::now();
  finishing_ = true;
  if (attached_) {
    nvtx_->set_enabled(false);
    if (!activities_->finish(now + kGpuPatience, now + kFlushDeadline)) {
      courier_.report(trace::ProblemKind::flush_timed_out, 1, "");
    }
  }
  courier_.finish(now + kSendDeadline);
}

void Session::on_callback(void* session_pointer, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) noexcept {
  Session& self = *static_cast<Session*>(session_pointer);
  if (!self.attached_.load(std::memory_order_acquire) || self.courier_.disowned()) return;
  try {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      const auto layer = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? trace::ApiLayer::runtime
                                                               : trace::ApiLayer::driver;
      self.on_api_call({static_cast<std::uint16_t>(id), layer},
                       *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
      self.on_driver_ready();
    } else if (domain == kStateDomain && id == kFatalError) {
      const auto& state = *static_cast<const StateData*>(data);
      self.courier_.report(trace::ProblemKind::cupti_failed, 1,
                           "it shut itself down after " + self.cupti_->describe(state.result));
    }
  } catch (const TracingError& error) {
    self.courier_.report(error.kind(), 1, error.what());
  } catch (...) {
    self.courier_.note_failure();
  }
}

void Session::on_api_call(trace::ApiFunction function, const CUpti_CallbackData& data) {
  if (finishing_.load(std::memory_order_relaxed)) return;
  api_calls_->on_call(function, data);
  const ApiRole role = api_calls_->role(function);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (role == ApiRole::launches_kernel) kernel_names_.on_launch(data, nvtx_->log());
    return;
  }
  switch (role) {
    case ApiRole::unloads_code:
      if (kernel_names_.note_unload()) api_calls_->watch_all(ApiRole::launches_kernel);
      break;
    case ApiRole::opens_window:
      set_window(true);
      break;
    case ApiRole::closes_window:
      set_window(false);
      break;
    case ApiRole::allocates_managed_memory:
      // Only now is the lack of counters a loss.
      if (const CUptiResult result = unified_memory_.exchange(CUPTI_SUCCESS)) {
        courier_.report(trace::ProblemKind::unified_memory_unavailable, 1,
                        cupti_->describe(result));
      }
      break;
    default:
      break;
  }
}

void Session::on_driver_ready() {
  // Any earlier, CUPTI answers that it is not ready.
  if (settings_.unified_memory) unified_memory_ = activities_->enable_unified_memory();
  courier_.post_event(
      trace::DriverReady{settings_.unified_memory && unified_memory_ == CUPTI_SUCCESS});
}

void Session::set_window(bool open) {
  const std::scoped_lock lock(window_mutex_);
  if (std::exchange(window_open_, open) == open) return;
  courier_.post_event(trace::Window{cupti_->now(), open});
  if (open) {
    activities_->enable();
  } else {
    activities_->disable();
  }
  api_calls_->set_enabled(open);
  nvtx_->set_enabled(open);
}

}  // namespace gprof_lite::injector
