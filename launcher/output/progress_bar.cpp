#include "launcher/output/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/io.h"
#include "launcher/output/footer.h"
#include "reporters/text/messages.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::string_view kEraseLine = "\r\033[2K";

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (intercepts_) child_.intercept(SIGINT, [] {});
  erase();
}

void ProgressBar::update(std::uint64_t bytes_left) {
  constexpr std::size_t kWidth = 20;
  if (Clock::now() < next_update_) return;
  next_update_ = Clock::now() + std::chrono::milliseconds(200);
  const std::optional<Footer::Size> screen = Footer::screen();
  const bool shows = may_show_ && Footer::is_possible() && screen && screen->columns > 0;
  if (shows || !is_ignored(SIGINT)) {
    child_.intercept(SIGINT, [this] { interrupt(); });
    intercepts_ = true;
  }
  if (!shows) return;
  shown_ = true;
  const std::uint64_t percent =
      100 - (100 * bytes_left / std::max({total_bytes_, bytes_left, std::uint64_t{1}}));
  std::string line = fmt::format(
      "======== {} [{:<{}}] {:3}%, {}", saves_ ? "Saving" : "Reading the last records",
      std::string(percent * kWidth / 100, '#'), kWidth, percent,
      bytes_left > 0 ? fmt::format("{} MB left", (bytes_left >> 20) + 1) : "waiting for the disk");
  line.resize(std::min(line.size(), screen->columns - 1));
  write_all(STDERR_FILENO, std::string(kEraseLine) + line);
}

void ProgressBar::erase() {
  if (std::exchange(shown_, false)) write_all(STDERR_FILENO, kEraseLine);
}

void ProgressBar::interrupt() {
  erase();
  write_all(STDERR_FILENO,
            reporters::text::error_line(
                saves_ ? "interrupted. What was saved is in the files that end in .partial, which "
                         "open with -i."
                       : "interrupted before the report."));
  // Even if it was ignored when we started, the user has just asked for it.
  if (const auto before = std::signal(SIGINT, SIG_DFL); before != SIG_IGN)
    std::signal(SIGINT, before);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(SIGINT);
}

}  // namespace gprof_lite::launcher
