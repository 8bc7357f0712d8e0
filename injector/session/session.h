// The tracing of one process.
//
//   program's threads ── API and NVTX collectors ── ThreadLog ──┐
//                                                               ├─ SenderThread ─▶ launcher
//   CUPTI's thread ───── activity collector ───── full buffers ─┘
//
// Lock order: the counter collector's two, window_mutex_, the API collector's, CUPTI's own, those
// of GraphTracker, GraphRecords, ExitChecks and BurstCollector, the sender thread's.
#pragma once

#include <atomic>
#include <mutex>

#include "injector/collectors/context.h"
#include "injector/transport/command_reader.h"

namespace gprof_lite::injector {

class Session {
 public:
  // Does nothing outside gprof-lite. If tracing cannot start, the launcher is told why and the
  // program runs on. The session is never destroyed: CUPTI calls back after static destructors.
  static void start_once() noexcept;

 private:
  Session() = default;

  void start(Descriptor socket);
  void attach();
  void detach() noexcept;
  void install_exit_hooks();
  void poll(EventQueue& events);
  void run_exit_task(ExitThread::Task task);
  void flush(bool last);
  void open_window_at(Clock::time_point time);
  void set_window(bool open);
  static void warn_not_profiled(const char* reason) noexcept;

  // In callbacks.cpp.
  void enable_callbacks();
  static void CUPTIAPI on_callback(void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) noexcept;
  // Not inlined, so that API calls do not pay for its stack frame.
  [[gnu::noinline]] void on_rare_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                          const void* data);
  void on_call_in_forked_child(const CUpti_CallbackData& call);

  const trace::Settings settings_ = trace::inherited_settings();
  ExitThread exit_thread_;
  SenderThread sender_{settings_.queue_mb, [this] { exit_thread_.prolong(); }};
  // What each command from the launcher does, on the sender thread.
  CommandReader commands_{{
      {trace::Command::finish, [this] { exit_thread_.request_finish(); }},
      {trace::Command::full_trace,
       [this] {
         if (attached_ && context_->start_full_trace) context_->start_full_trace();
       }},
  }};
  ThreadLog* log_ = nullptr;
  CollectorContext* context_ = nullptr;
  CollectorList collectors_;
  std::atomic<bool> attached_{false};  // the three above are complete
  bool has_drained_log_ = false;       // for the sender thread
  std::atomic<bool> warned_of_fork_{false};

  std::mutex window_mutex_;
  bool window_open_ = false;
};

}  // namespace gprof_lite::injector
