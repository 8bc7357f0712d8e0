#include "injector/collectors/bursts/burst_collector.h"

#include <algorithm>
#include <utility>

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::milliseconds kDeliveryPoll{10};
// Behind a queue that is longer than a cycle, each burst keeps CUPTI's buffer from being delivered.
// After this many bursts and this long, the next one waits.
constexpr std::uint32_t kMaxBurstsInSample = 16;
constexpr std::chrono::seconds kMaxSampleTime{1};
// A thread that is later than this was stopped, and the program with it.
constexpr std::chrono::seconds kMaxLateness{1};

trace::Nanoseconds in_nanoseconds(Clock::duration time) {
  return static_cast<trace::Nanoseconds>(std::chrono::nanoseconds(time).count());
}

}  // namespace

BurstCollector::BurstCollector(CollectorContext& context) : context_(context) {
  context.sender.post_event(trace::BurstSettings{in_nanoseconds(burst_), in_nanoseconds(cycle_)});
  // Or the first stacks could overtake it, and be ignored.
  context.sender.wait_until_sent(Clock::now() + ExitThread::kTimeout);
  context.start_full_trace = [this] {
    const std::scoped_lock lock(mutex_);
    wants_full_trace_ = !in_full_trace_;
    changed_.notify_all();
  };
}

void BurstCollector::set(bool& flag, bool value) {
  const std::scoped_lock lock(mutex_);
  flag = value;
  changed_.notify_all();
}

void BurstCollector::start() {
  activities_.start();
  start_background_thread("gprof-lite-brst", [this] {
    try {
      run();
    } catch (const TracingError& error) {
      activities_.close_window();
      context_.sender.report(error.kind(), 1, error.what());
      set(is_tracing_, false);
    }
  });
}

void BurstCollector::run() {
  Lock lock(mutex_);
  for (cycle_start_ = Clock::now();;) {
    if (flushing_) {
      changed_.wait(lock, [this] { return !flushing_; });
      cycle_start_ = Clock::now();
    }
    run_cycle(lock);
  }
}

void BurstCollector::run_cycle(Lock& lock) {
  std::uniform_int_distribution<std::uint32_t> slots(0, context_.settings.burst_slots - 1);
  const Clock::duration offset = burst_ * slots(random_);
  for (idle_until(lock, cycle_start_ + offset); wants_full_trace_ && !flushing_;
       idle_until(lock, cycle_start_ + offset)) {
    take_full_trace(lock);
  }
  if (const Clock::duration late = Clock::now() - (cycle_start_ + offset); late > kMaxLateness)
    cycle_start_ += late;
  if (in_window_ && !flushing_) take_burst(lock);
  cycle_start_ += cycle_;
}

void BurstCollector::take_burst(Lock& lock) {
  // Cycles that this thread was too late for are left to this burst to stand for.
  const Clock::duration missed = (Clock::now() - cycle_start_) / cycle_ * cycle_;
  cycle_start_ += missed;
  const Clock::duration open = trace_for(lock, burst_);
  ++sample_.count;
  sample_.traced += in_nanoseconds(open - std::min(activities_.lost_time(), open));
  // One that was cut short stands for less.
  sample_.covered +=
      in_nanoseconds((std::min(open, burst_) * context_.settings.burst_slots) + missed);
  if (sample_.count < kMaxBurstsInSample || sample_.covered < in_nanoseconds(kMaxSampleTime))
    return;
  const Clock::duration waited = wait_for_records(lock, Clock::time_point::max());
  cycle_start_ += waited;
  sample_.covered += in_nanoseconds(waited);
  sample_.paused += in_nanoseconds(waited);
}

// It lasts until its records have come, so that none of them is taken for a burst's.
void BurstCollector::take_full_trace(Lock& lock) {
  const Clock::time_point start = Clock::now();
  wait_for_records(lock, Clock::time_point::max());
  if (flushing_) return;
  close_sample();
  wants_full_trace_ = false;
  in_full_trace_ = true;
  context_.sender.post_event(trace::FullTrace{context_.cupti.now(), 1});
  trace_for(lock, std::chrono::milliseconds(context_.settings.full_trace_ms));
  wait_for_records(lock, Clock::time_point::max());
  if (flushing_) return;
  end_full_trace();
  const Clock::duration took = Clock::now() - start;
  cycle_start_ += took;
  if (!in_window_) return;
  sample_.covered += in_nanoseconds(took);
  sample_.paused += in_nanoseconds(took);
}

Clock::duration BurstCollector::trace_for(Lock& lock, Clock::duration length) {
  is_tracing_ = true;
  lock.unlock();
  activities_.open_window();
  const Clock::time_point start = Clock::now();
  lock.lock();
  changed_.wait_until(lock, start + length,
                      [this] { return flushing_ || (!in_window_ && !in_full_trace_); });
  lock.unlock();
  activities_.close_window();
  const Clock::time_point end = Clock::now();
  lock.lock();
  if (activities_.lost_time() > burst_ / 20) {
    context_.sender.report(trace::ProblemKind::bursts_blocked, 1, "");
    sample_was_blocked_ = !in_full_trace_;
  }
  is_tracing_ = false;
  changed_.notify_all();
  return end - start;
}

Clock::duration BurstCollector::wait_for_records(Lock& lock, Clock::time_point deadline) {
  const Clock::time_point start = Clock::now();
  for (Clock::time_point now = start; !flushing_ && now < deadline && !activities_.has_delivered();
       now = Clock::now()) {
    changed_.wait_until(lock, std::min(deadline, now + kDeliveryPoll));
  }
  return Clock::now() - start;
}

void BurstCollector::idle_until(Lock& lock, Clock::time_point time) {
  const auto is_needed = [this] { return flushing_ || wants_full_trace_; };
  while (sample_.count > 0 && !has_traced_too_little() && !flushing_) {
    if (activities_.has_delivered()) {
      close_sample();
    } else if (Clock::now() >= time ||
               changed_.wait_until(lock, std::min(time, Clock::now() + kDeliveryPoll), is_needed)) {
      break;
    }
  }
  changed_.wait_until(lock, time, is_needed);
}

// Such a sample stays open, so that later bursts help to stand for its time.
bool BurstCollector::has_traced_too_little() const {
  return sample_was_blocked_ && sample_.traced < in_nanoseconds(burst_) / 2;
}

void BurstCollector::close_sample() {
  if (sample_.count == 0) return;
  // A moment's work must not be scaled up to whole cycles.
  if (has_traced_too_little())
    sample_.covered = std::min(sample_.covered, 2 * sample_.traced * context_.settings.burst_slots);
  sample_.time = context_.cupti.now();
  context_.sender.post_event(std::exchange(sample_, {}));
  sample_was_blocked_ = false;
}

void BurstCollector::end_full_trace() {
  if (!std::exchange(in_full_trace_, false)) return;
  context_.sender.post_event(trace::FullTrace{context_.cupti.now(), 0});
}

void BurstCollector::flush(const FlushRequest& request) {
  Lock lock(mutex_);
  flushing_ = true;
  changed_.notify_all();
  changed_.wait_until(lock, request.gpu_deadline, [this] { return !is_tracing_; });
  lock.unlock();
  activities_.flush(request);
  lock.lock();
  end_full_trace();
  close_sample();
  flushing_ = request.last;
  changed_.notify_all();
}

}  // namespace gprof_lite::injector
