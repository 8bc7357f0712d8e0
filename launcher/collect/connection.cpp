#include "launcher/collect/connection.h"

#include <algorithm>
#include <utility>

#include "analysis/warnings.h"
#include "launcher/collect/cut_off.h"
#include "launcher/output/background.h"

namespace gprof_lite::launcher {

Connection::Connection(std::size_t number, pid_t peer, bool is_program,
                       std::unique_ptr<trace::queue::Reader> queue,
                       const ProcessStream::Setup& setup, std::function<void()> on_done)
    : number_(number),
      peer_(peer),
      is_program_(is_program),
      queue_(std::move(queue)),
      on_done_(std::move(on_done)),
      stream_(setup) {}

Connection::~Connection() {
  abandoned_ = true;
  close({});
}

bool Connection::start() {
  thread_ = try_in_background([this] { run(); });
  return started_ = thread_.valid();
}

void Connection::read_here() {
  started_ = true;
  run();
}

bool Connection::is_open() const {
  return !done_ && !queue_->has(trace::queue::kEnded) && !queue_->writer_is_gone();
}

void Connection::ask_to_finish(FinishCause cause) {
  duration_is_up_ = cause == FinishCause::duration;
  timed_out_ = cause == FinishCause::timeout && is_open();
  queue_->send(trace::Command::finish);
}

void Connection::close(const trace::RunEnd& run) {
  if (closed_) return;
  const bool was_open = is_open();
  queue_->close();
  close_.set_value({run, was_open});
  closed_ = true;
  queue_->send(trace::Command::finish);
  queue_->wake();
}

void Connection::claim_name(ProfileFiles& files) {
  if (is_traced() && !has_claim_)
    has_claim_ = files.claim_name(static_cast<std::uint32_t>(traced_pid_));
}

bool Connection::inspect(const std::function<void(const analysis::ProcessStatistics&)>& visit,
                         Clock::duration patience) {
  std::unique_lock next_in_line(turnstile_);
  const std::unique_lock lock(stream_mutex_, patience);
  next_in_line.unlock();
  if (lock) visit(stream_.statistics());
  return lock.owns_lock();
}

void Connection::retire(ProfileFiles& files, EndedProcesses& ended) {
  if (failure_) return ended.warn(analysis::warnings::process_not_read(peer_, *failure_));
  if (!stream_.statistics().started()) return ended.warn(stream_.why_never_started());
  result_.profile_error = stream_.profile_error();
  try {
    if (PartialProfile* profile = stream_.profile())
      result_.profile = files.save(*profile, result_.report.pid, has_claim_.value_or(false));
  } catch (const trace::ProfileError& error) {
    result_.profile_error = error.what();
  }
  ended.add(number_, std::move(result_));
}

std::unique_lock<std::timed_mutex> Connection::lock_stream() {
  const std::scoped_lock next_in_line(turnstile_);
  return std::unique_lock(stream_mutex_);
}

void Connection::run() noexcept {
  try {
    read_all();
    std::string text;
    const std::optional<trace::Problem> problem = why_unfinished(text);
    if (!abandoned_) {
      auto lock = lock_stream();
      stream_.end(problem, duration_is_up_);
      result_ = {stream_.statistics().report(), stream_.statistics().profiled()};
      lock.unlock();
      stream_.finish_profile();
    }
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  done_ = true;
  on_done_();
}

void Connection::read_all() {
  // For the death of the process, which wakes nobody, and for the next checkpoint.
  constexpr std::chrono::milliseconds kIdlePeriod{50};
  const trace::queue::Lifeline lifeline = queue_->hold_open();
  try {
    while (!stream_.statistics().ended() && !abandoned_) {
      // In this order, so that nothing that was written before the end is missed.
      const bool is_over = closed_ || queue_->writer_is_gone();
      if (queue_->read_some([this](trace::Bytes bytes) { feed(bytes); })) continue;
      if (is_over) break;
      stream_.keep_profile_safe(0);
      if (!closed_) queue_->wait(kIdlePeriod);
    }
  } catch (const trace::WireError& error) {
    stream_.set_bad_data(error.what());
    note_tracing();
  }
}

void Connection::feed(trace::Bytes bytes) {
  auto lock = lock_stream();
  stream_.feed(bytes);
  note_tracing();
  lock.unlock();
  if (!stream_.statistics().ended()) stream_.keep_profile_safe(bytes.size());
}

void Connection::note_tracing() {
  if (stream_.statistics().traced()) traced_pid_ = stream_.statistics().pid();
}

// The problem's text is kept in `text`.
std::optional<trace::Problem> Connection::why_unfinished(std::string& text) {
  using Kind = trace::ProblemKind;
  if (!stream_.lacks_end()) return std::nullopt;
  if (closed_ && closing_.get().was_open) {
    if (closing_.get().run.exit_status()) return trace::Problem{1, "", Kind::still_running};
    // The program is still running, so this process has not outlived it: its flush is only late.
    if (!queue_->has(trace::queue::kFlushing))
      text = "the process did not answer when asked for it, as when it is stopped";
    return trace::Problem{1, text, Kind::flush_timed_out};
  }
  if (stream_.is_caught_up()) return std::nullopt;
  stream_.keep_profile_safe(0);
  CutOff facts{queue_->has(trace::queue::kHasPreload), queue_->has(trace::queue::kFlushing),
               timed_out_};
  if (queue_->has(trace::queue::kBlocked))
    facts.held_back = std::max(queue_->events_made(), stream_.events()) - stream_.events();
  // The program's status comes once the kernel has taken the process apart. If it has called exec
  // instead, the status would come late, and be another program's.
  constexpr std::chrono::seconds kTimeToExit{5};
  if (is_program_ && closing_.wait_for(kTimeToExit) == std::future_status::ready) {
    const trace::RunEnd& run = closing_.get().run;
    if (run.exit_status()) facts.exit = {run.code, run.signal};
  }
  return trace::Problem{1, text = cause_of(facts), Kind::cut_off};
}

}  // namespace gprof_lite::launcher
