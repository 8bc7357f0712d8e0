#include "injector/courier.h"

#include <utility>

#include "base/clock.h"
#include "injector/process_info.h"
#include "injector/thread.h"
#include "trace/identity.h"

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::milliseconds kRound{10};

}  // namespace

Courier::Courier(LauncherSocket socket) : outbox_(socket) {
  outbox_.add_essential(describe_process(outbox_));
  if (const std::uint32_t ranks = trace::job_size()) outbox_.add_essential(trace::Job{ranks});
  outbox_.send(kRound);
}

void Courier::start(Job collect) {
  start_background_thread("gprof-lite-send",
                          [this, collect = std::move(collect)] { run(collect); });
}

void Courier::post(Job job) {
  if (disowned_) return;  // the fork may have copied the lock while it was held
  {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    jobs_.push_back(std::move(job));
  }
  changed_.notify_all();
}

void Courier::report(trace::ProblemKind kind, std::uint64_t count,
                     std::string_view detail) noexcept {
  try {
    post([kind, count, text = std::string(detail)](Outbox& outbox) {
      outbox.add_essential(trace::Problem{count, text, kind});
    });
  } catch (...) {
    note_failure();
  }
}

void Courier::wait_until_sent(Clock::time_point deadline) {
  deliver([](Outbox& /*outbox*/) {}, deadline, false);
}

void Courier::catch_up(Clock::time_point deadline) {
  const auto say_so = [this](Outbox& outbox) {
    note_losses();
    outbox.add_essential(trace::CaughtUp{wall_clock()});
  };
  deliver(say_so, deadline, false);
}

void Courier::finish(Clock::time_point deadline) {
  const auto say_so = [this](Outbox& outbox) {
    note_losses();
    outbox.add_essential(trace::ProcessEnd{wall_clock()});
    ended_ = true;
  };
  deliver(say_so, deadline, true);
}

void Courier::deliver(Job job, Clock::time_point deadline, bool closes) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  closed_ = closed_ || closes;
  const std::uint64_t ticket = ++deliveries_;
  changed_.notify_all();
  changed_.wait_until(lock, deadline, [&] { return delivered_ >= ticket; });
}

void Courier::run(const Job& collect) {
  for (bool all_sent = true;;) {
    std::unique_lock lock(mutex_);
    if (all_sent) changed_.wait_for(lock, kRound, [this] { return !jobs_.empty(); });
    running_.swap(jobs_);
    const std::uint64_t ticket = deliveries_;
    lock.unlock();

    // First, so that GPU work follows every marker that is earlier than its launch.
    if (!ended_) collect(outbox_);
    for (const Job& job : running_) {
      job(outbox_);
      outbox_.send({});
    }
    running_.clear();
    note_losses();
    all_sent = outbox_.send(kRound);

    lock.lock();
    if (all_sent && std::exchange(delivered_, ticket) != ticket) changed_.notify_all();
  }
}

void Courier::note_losses() {
  note_dropped(outbox_, outbox_.take_dropped(), "gprof-lite did not read them fast enough");
  note_dropped(outbox_, failures_.exchange(0), "the process ran out of memory");
}

void note_dropped(Outbox& outbox, std::uint64_t count, std::string_view cause) {
  if (count == 0) return;
  outbox.add_essential(trace::Problem{count, cause, trace::ProblemKind::records_dropped});
}

}  // namespace gprof_lite::injector
