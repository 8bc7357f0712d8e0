#include "injector/session/session.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "injector/session/cupti_search.h"
#include "injector/thread.h"
#include "injector/transport/launcher_socket.h"
#include "trace/endings.h"
#include "trace/identity.h"

namespace gprof_lite::injector {
namespace {

using namespace std::chrono_literals;

// How long after a flush begins we wait for running kernels, for CUPTI, and for the sender thread.
constexpr auto kGpuTimeout = 700ms;
constexpr auto kCuptiTimeout = 900ms;
constexpr auto kSendTimeout = ExitThread::kTimeout;

// For the fork and exit hooks, which take no argument.
Session* session = nullptr;

}  // namespace

// The launcher cannot warn about a process that never connected.
void Session::warn_not_profiled(const char* reason) noexcept {
  dprintf(STDERR_FILENO, "==%d== Warning: No profile of this process: %s.\n", getpid(), reason);
}

void Session::start_once() noexcept {
  static std::atomic_flag started;
  const char* socket = std::getenv(trace::kSocketVariable);
  if (socket == nullptr || started.test_and_set()) return;
  try {
    Descriptor line = connect_to_launcher(socket, trace::inherited_settings().owner);
    try {
      session = new Session;
    } catch (const std::exception& error) {
      trace::queue::refuse(line, error.what());
      throw;
    }
    session->start(std::move(line));
  } catch (const std::system_error& error) {
    if (const char* host = std::getenv(trace::kHostVariable);
        host != nullptr && host != trace::host_name()) {
      warn_not_profiled(
          "gprof-lite runs on another host. Put it inside srun or mpirun, with -o, and read the "
          "profiles with --merge");
      return;
    }
    const bool is_hidden = error.code() == std::errc::no_such_file_or_directory;
    if (is_hidden || error.code() == std::errc::permission_denied) {
      using Cause = trace::unreachable::Cause;
      if (report_unreachable(is_hidden ? Cause::not_found : Cause::denied)) return;
    }
    // These mean that the launcher has exited, and it has warned of the processes left running.
    if (!is_hidden && error.code() != std::errc::connection_refused &&
        error.code() != std::errc::broken_pipe) {
      warn_not_profiled(error.what());
    }
  } catch (const std::exception& error) {
    warn_not_profiled(error.what());
  }
}

void Session::start(Descriptor socket) {
  sender_.start(std::move(socket), [this](EventQueue& events) { poll(events); });
  pthread_atfork(nullptr, nullptr, [] {
    session->sender_.close_in_forked_child();
    if (session->log_ != nullptr) session->log_->abandon();
  });
  exit_thread_.start([this](ExitThread::Task task) { run_exit_task(task); });
  try {
    attach();
  } catch (const TracingError& error) {
    detach();
    sender_.report(error.kind(), 1, error.what());
  } catch (const std::exception& error) {
    detach();
    sender_.report(trace::ProblemKind::cupti_failed, 1, error.what());
  }
  install_exit_hooks();
}

void Session::attach() {
  log_ = &ThreadLog::instance();
  context_ = new CollectorContext{
      settings_,          sender_, exit_thread_, *log_, [this](bool open) { set_window(open); },
      Cupti(open_cupti())};
  const Cupti& cupti = context_->cupti;
  if (cupti.clock_offset != 0) sender_.use_clock([&cupti] { return cupti.now(); });
  // Holding the subscription also keeps a profiler inside the program from taking our buffers.
  cupti.check(cupti.subscribe(&context_->subscriber, on_callback, this), "subscribing");
  add_collectors(*context_, collectors_);
  enable_callbacks();
  const Clock::time_point opens_at{std::chrono::nanoseconds(settings_.opens_at)};
  const bool delayed = settings_.opens_at != 0;
  const bool waits = delayed && opens_at > Clock::now();
  if (delayed ? !waits : settings_.from_start) set_window(true);
  collectors_.start();
  attached_ = true;
  if (waits)
    start_background_thread("gprof-lite-wait", [this, opens_at] { open_window_at(opens_at); });
}

void Session::detach() noexcept {
  if (log_ != nullptr) log_->abandon();
  collectors_.close_window();
  if (context_ != nullptr && context_->subscriber != nullptr) {
    context_->cupti.unsubscribe(context_->subscriber);
  }
}

// atexit covers exit(), and the preloaded library, if it is there, covers _exit, exec and fatal
// signals. This must follow CUPTI's registration of its own exit handlers, so that ours runs first.
// Exit handlers that run after ours find the driver shut down.
void Session::install_exit_hooks() {
  static constexpr trace::ExitHooks kHooks = {
      .finish = [] { session->exit_thread_.finish(); },
      .catch_up = [] { session->exit_thread_.catch_up(); },
      .resume = [] { session->exit_thread_.resume(); },
      .resume_unless_ended = [] { session->exit_thread_.resume_unless_ended(); },
      .finish_before_signal =
          [](int signal, bool may_wait) {
            const bool postpone = may_wait && session->attached_ && session->log_->is_inside_call();
            return session->exit_thread_.finish_before_signal(signal, postpone);
          },
  };
  std::atexit([] {
    // A forked child has none of our threads.
    if (!session->sender_.in_forked_child()) session->exit_thread_.finish();
  });
  const trace::CatchEndings catch_endings = Symbol{dlsym(RTLD_DEFAULT, trace::kCatchEndingsSymbol)};
  if (catch_endings == nullptr) return;
  catch_endings(&kHooks);
  sender_.set(trace::queue::kHasPreload);
}

void Session::poll(EventQueue& events) {
  commands_.poll(events.shared());
  exit_thread_.enforce_deadline();
  if (!attached_) return;
  log_->drain(
      [&](const ThreadLog::Record& record) { context_->decoder_for(record.kind)(record, events); });
  collectors_.poll(events);
  add_dropped(events, log_->take_dropped(),
              std::exchange(has_drained_log_, true)
                  ? "the buffers for API and NVTX calls were full"
                  : "too many NVTX, OpenACC or OpenMP events came before CUDA started");
}

void Session::run_exit_task(ExitThread::Task task) {
  if (task == ExitThread::Task::stop_tracing) {
    // cuptiFinalize would leave less overhead, but it frees memory that graphs launched by other
    // threads still use.
    if (attached_) collectors_.stop();
  } else if (task == ExitThread::Task::resume) {
    sender_.set(trace::queue::kFlushing, false);
    sender_.post_event(trace::CaughtUp{0});
    sender_.wait_until_sent(Clock::now() + kSendTimeout);
  } else {
    flush(task == ExitThread::Task::finish);
  }
}

void Session::flush(bool last) {
  sender_.set(trace::queue::kFlushing);
  const Clock::time_point now = Clock::now();
  if (attached_) collectors_.flush({now + kGpuTimeout, now + kCuptiTimeout, last});
  // A sampler may have prolonged the wait.
  sender_.flush(std::max(now + kCuptiTimeout, Clock::now()) + kSendTimeout - kCuptiTimeout, last);
}

void Session::open_window_at(Clock::time_point time) {
  std::this_thread::sleep_until(time);
  try {
    if (exit_thread_.wait_for_flush()) set_window(true);
  } catch (const TracingError& error) {
    sender_.report(error.kind(), 1, error.what());
  }
}

void Session::set_window(bool open) {
  const std::scoped_lock lock(window_mutex_);
  if (std::exchange(window_open_, open) == open) return;
  const std::uint8_t opened = attached_ ? trace::Window::kOpened : trace::Window::kFromStart;
  sender_.post_event(trace::Window{context_->cupti.now(), open ? opened : std::uint8_t{0}});
  open ? collectors_.open_window() : collectors_.close_window();
}

}  // namespace gprof_lite::injector
