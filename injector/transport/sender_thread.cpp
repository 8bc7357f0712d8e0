#include "injector/transport/sender_thread.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <string>
#include <utility>

#include "base/proc_file.h"
#include "trace/identity.h"

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{10};
constexpr std::chrono::milliseconds kRetryPeriod{1};
constexpr std::chrono::milliseconds kProlongation{800};

std::string command_line() {
  std::string words = read_proc_file("/proc/self/cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

}  // namespace

SenderThread::SenderThread(std::uint32_t queue_mb, std::function<void()> on_progress)
    : queue_mb_(queue_mb),
      on_progress_(std::move(on_progress)),
      events_(std::size_t{queue_mb} << 20) {
  events_.add_essential(trace::ProcessStart{.time = wall_clock(),
                                            .pid = static_cast<std::uint32_t>(getpid()),
                                            .rank = trace::own_rank(),
                                            .host = events_.intern(trace::host_name()),
                                            .command = events_.intern(command_line())});
  if (const std::uint32_t ranks = trace::job_size()) events_.add_essential(trace::Job{ranks});
  events_.send();
}

void SenderThread::start(Descriptor socket, Job poll) {
  const auto handed_over = std::make_shared<std::promise<void>>();
  std::future<void> result = handed_over->get_future();
  start_background_thread("gprof-lite-send", [this, &socket, handed_over, poll = std::move(poll)] {
    // This thread lasts as long as the process, and so tells the launcher when that has ended.
    const trace::queue::Lifeline lifeline = events_.shared().hold_open();
    try {
      events_.shared().hand_over(socket);
    } catch (const std::system_error&) {
      return handed_over->set_exception(std::current_exception());
    }
    handed_over->set_value();
    run(poll);
  });
  result.get();
}

void SenderThread::post(Job job) {
  if (in_forked_child_) return;  // the fork may have copied the lock while it was held
  {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    jobs_.push_back(std::move(job));
  }
  changed_.notify_all();
}

void SenderThread::report(trace::ProblemKind kind, std::uint64_t count,
                          std::string_view detail) noexcept {
  try {
    post([kind, count, text = std::string(detail)](EventQueue& events) {
      events.add_essential(trace::Problem{count, text, kind});
    });
  } catch (...) {
    count_failure();
  }
}

void SenderThread::wait_until_sent(Clock::time_point deadline) {
  post_and_wait([](EventQueue& /*events*/) {}, deadline, false);
}

void SenderThread::flush(Clock::time_point deadline, bool last) {
  const auto announce = [this, last](EventQueue& events) {
    report_dropped();
    if (!last) return events.add_essential(trace::CaughtUp{clock_()});
    events.add_essential(trace::ProcessEnd{clock_()});
    ended_ = true;
  };
  post_and_wait(announce, deadline, last);
}

void SenderThread::post_and_wait(Job job, Clock::time_point deadline, bool closes) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  closed_ = closed_ || closes;
  const std::uint64_t ticket = ++requested_;
  changed_.notify_all();
  std::uint64_t progress = events_.progress();
  while (!changed_.wait_for(lock, kPollPeriod, [&] { return completed_ >= ticket; })) {
    if (const std::uint64_t now = events_.progress();
        encoded_ < ticket && std::exchange(progress, now) != now) {
      prolonged_until_ = Clock::now() + kProlongation;
      on_progress_();
    }
    if (Clock::now() >= std::max(deadline, prolonged_until_)) return;
  }
}

void SenderThread::run(const Job& poll) {
  for (bool all_sent = true;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, all_sent ? kPollPeriod : kRetryPeriod,
                      [this] { return !jobs_.empty(); });
    running_.swap(jobs_);
    const std::uint64_t ticket = requested_;
    lock.unlock();

    // First, so that GPU work follows every marker that is earlier than its launch.
    if (!ended_) poll(events_);
    for (const Job& job : running_) job(events_);
    running_.clear();
    if (!ended_ && !events_.is_full()) report_dropped();
    all_sent = events_.send();
    if (ended_) {
      if (all_sent) set(trace::queue::kEnded);
      events_.shared().next_command();  // frees the queue once the launcher has left it
    }

    lock.lock();
    encoded_ = ticket;
    if (all_sent && std::exchange(completed_, ticket) != ticket) changed_.notify_all();
  }
}

void SenderThread::report_dropped() {
  if (const std::uint64_t dropped = events_.take_dropped()) {
    add_dropped(events_, dropped,
                "gprof-lite fell " + std::to_string(queue_mb_) +
                    " MB behind the process, which is all that --queue-size allows");
  }
  add_dropped(events_, failures_.exchange(0), "the process ran out of memory");
}

void add_dropped(EventQueue& events, std::uint64_t count, std::string_view cause) {
  if (count == 0) return;
  events.add_essential(trace::Problem{count, cause, trace::ProblemKind::records_dropped});
}

}  // namespace gprof_lite::injector
