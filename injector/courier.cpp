#include "injector/courier.h"

#include <utility>

#include "injector/process_info.h"
#include "injector/thread.h"
#include "trace/clock.h"

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::milliseconds kRound{10};

}  // namespace

Courier::Courier(LauncherSocket socket) : outbox_(socket) {
  outbox_.add_essential(describe_process(outbox_));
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
    if (finishing_) return;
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

void Courier::finish(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  changed_.wait_until(lock, deadline, [this] { return finished_; });
}

void Courier::run(const Job& collect) {
  bool caught_up = true;
  for (bool last_round = false; !last_round;) {
    {
      std::unique_lock lock(mutex_);
      if (caught_up) {
        changed_.wait_for(lock, kRound, [this] { return finishing_ || !jobs_.empty(); });
      }
      running_.swap(jobs_);
      last_round = finishing_;
    }
    // First, so that GPU work follows every marker that is earlier than its launch.
    collect(outbox_);
    for (const Job& job : running_) {
      job(outbox_);
      outbox_.send({});
    }
    running_.clear();
    note_dropped(outbox_, outbox_.take_dropped(), "gprof-lite did not read them fast enough");
    note_dropped(outbox_, failures_.exchange(0), "the process ran out of memory");
    if (last_round) outbox_.add_essential(trace::ProcessEnd{trace::wall_clock()});
    caught_up = outbox_.send(kRound);
  }
  while (!caught_up) caught_up = outbox_.send(kRound);

  const std::scoped_lock lock(mutex_);
  finished_ = true;
  changed_.notify_all();
}

void note_dropped(Outbox& outbox, std::uint64_t count, std::string_view cause) {
  if (count == 0) return;
  outbox.add_essential(trace::Problem{count, cause, trace::ProblemKind::records_dropped});
}

}  // namespace gprof_lite::injector
