#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>

#include "launcher/collect/ended_processes.h"
#include "launcher/collect/process_stream.h"
#include "launcher/process/clock.h"
#include "trace/queue/reader.h"

namespace gprof_lite::launcher {

// `detach` ends --profile-all-processes. Only `timeout` goes on to stop the processes.
enum class FinishCause : std::uint8_t { timeout, duration, detach };

// One process's queue, and the thread that reads it into the statistics and the profile. So no
// other process waits for this one's events, or for its disk.
//
// The public functions are for the main thread.
class Connection {
 public:
  // `peer` is its pid from the kernel, or 0. The pid that it sends may be false, or from another
  // namespace. `on_done` is called on the reading thread, as its last act.
  Connection(std::size_t number, pid_t peer, bool is_program,
             std::unique_ptr<trace::queue::Reader> queue, const ProcessStream::Setup& setup,
             std::function<void()> on_done);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] pid_t peer() const { return peer_; }

  // Until this, the events wait in the queue. False if no thread can be created now.
  bool start();
  // In place of that, after close(): does the thread's work before it returns.
  void read_here();
  [[nodiscard]] Clock::duration age() const { return Clock::now() - made_; }
  [[nodiscard]] bool is_started() const { return started_; }
  [[nodiscard]] bool is_done() const { return done_; }

  // Whether the process may still send events, however many are unread.
  [[nodiscard]] bool is_open() const;
  // Whether it has stopped without sending ProcessEnd, as happens when the process calls exec.
  [[nodiscard]] bool may_have_been_replaced() const {
    return !is_open() && !queue_->has(trace::queue::kEnded);
  }
  [[nodiscard]] std::uint64_t unread() const { return done_ ? 0 : queue_->unread(); }

  // Has the process flush its records and stop tracing.
  void ask_to_finish(FinishCause cause);
  void ask_for_full_trace() { queue_->send(trace::Command::full_trace); }
  // The run is over: only what has been sent so far is read.
  void close(const trace::RunEnd& run);

  // Once tracing has begun: takes the profile's name, if no earlier call has had it.
  void claim_name(ProfileFiles& files);
  [[nodiscard]] bool is_traced() const { return traced_pid_ >= 0; }

  // Pauses the reading thread meanwhile. False if that is still busy, as with a stalled disk, when
  // the patience runs out. Once it is done, none is needed.
  bool inspect(const std::function<void(const analysis::ProcessStatistics&)>& visit,
               Clock::duration patience);

  // Once it is done: names its profile, and hands over its report.
  void retire(ProfileFiles& files, EndedProcesses& ended);

 private:
  struct Closing {
    trace::RunEnd run;
    bool was_open;
  };

  void run() noexcept;
  void read_all();
  void feed(trace::Bytes bytes);
  void note_tracing();
  [[nodiscard]] std::optional<trace::Problem> why_unfinished(std::string& text);
  [[nodiscard]] std::unique_lock<std::timed_mutex> lock_stream();

  std::size_t number_;
  pid_t peer_;
  bool is_program_;
  std::unique_ptr<trace::queue::Reader> queue_;
  std::function<void()> on_done_;
  Clock::time_point made_ = Clock::now();
  bool started_ = false;
  std::optional<bool> has_claim_;

  // The first is held only while taking the second, which keeps either thread from starving.
  std::mutex turnstile_;
  std::timed_mutex stream_mutex_;
  ProcessStream stream_;
  EndedProcess result_;
  std::optional<std::string> failure_;

  std::atomic<std::int64_t> traced_pid_{-1};
  std::atomic<bool> duration_is_up_{false};
  std::atomic<bool> timed_out_{false};
  std::atomic<bool> closed_{false};
  std::promise<Closing> close_;
  std::shared_future<Closing> closing_ = close_.get_future();
  std::atomic<bool> abandoned_{false};
  std::atomic<bool> done_{false};
  std::future<void> thread_;  // last, so that it is joined before the others are destroyed
};

}  // namespace gprof_lite::launcher
