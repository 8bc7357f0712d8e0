#include "launcher/output/progress.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "launcher/output/partial_summary.h"
#include "reporters/text/blocks.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::chrono::milliseconds kRefresh{500};
constexpr std::chrono::milliseconds kRetry{50};

// With its titles, the table takes a third of the screen at most.
constexpr std::size_t kMaxRows = 11;
constexpr std::size_t kMinRows = 2;
constexpr std::size_t kMinColumns = 20;

}  // namespace

void Progress::begin(Child& child) {
  start_ = Clock::now();
  child.intercept(options_.summary_signal, [this] { summary_wanted_ = !options_.quiet; });
  child.observe(SIGTERM, [this] { on_sigterm(); });
  if (!options_.live) return;
  next_refresh_ = start_;
  child.intercept(SIGWINCH, [this] {
    footer_.on_resize();
    next_refresh_ = start_;
  });
  child.intercept(SIGTSTP, [this] { suspend(); });
  child.intercept(SIGCONT, [this] { next_refresh_ = start_; });
}

Clock::time_point Progress::update() {
  const Clock::time_point now = Clock::now();
  if (summary_is_due()) print_summary();
  if (now >= next_refresh_) {
    next_refresh_ = now + kRefresh;
    refresh_table(now);
  }
  return std::min({next_refresh_, last_chance_, summary_wanted_ ? now + kRetry : kNever});
}

bool Progress::summary_is_due() {
  if (Clock::now() >= last_chance_) {
    last_chance_ = kNever;
    summary_wanted_ = true;
  }
  return summary_wanted_ && !printer_.is_busy();
}

void Progress::print_summary() {
  summary_wanted_ = false;
  print_partial_summary(receiver_, ended_, Clock::now() - start_, options_, printer_);
}

void Progress::refresh_table(Clock::time_point now) {
  kernels_.begin_update();
  const auto add = [this](const auto& process) { kernels_.add(process); };
  for (Connection& connection : receiver_.connections())
    if (!connection.inspect(add, kRefresh / 2)) return;
  kernels_.end_update(now - start_);
  const Footer::Size screen = Footer::screen().value_or(Footer::Size{});
  const std::size_t rows = std::min(kMaxRows, screen.rows / 3);
  if (!kernels_.has_processes() || rows < kMinRows || screen.columns < kMinColumns) {
    footer_.remove();
    return;
  }
  // Some terminals wrap as soon as the last column is filled.
  footer_.show(
      reporters::text::live_table(kernels_, rows, screen.columns - 1, options_.style.demangle),
      screen);
}

// A scheduler follows SIGTERM with SIGKILL for the whole job, and then there is no report. Output
// that programs read does not get a second table.
void Progress::on_sigterm() {
  const bool for_people =
      !options_.quiet && !options_.json && !options_.style.csv && !options_.style.markdown;
  if (!std::exchange(was_terminated_, true) && for_people && options_.views.any())
    last_chance_ = Clock::now() + std::chrono::seconds(1);
}

// The shell takes the terminal when we stop, so the scroll region must be reset first.
void Progress::suspend() {
  footer_.remove();
  sigset_t signals;
  sigpending(&signals);
  if (sigismember(&signals, SIGCONT) == 1) return;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTSTP);
  std::raise(SIGTSTP);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace gprof_lite::launcher
