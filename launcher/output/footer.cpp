#include "launcher/output/footer.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <string_view>
#include <utility>

#include "base/environment.h"
#include "base/io.h"
#include "launcher/output/background.h"

namespace gprof_lite::launcher {
namespace {

// VT100 escape sequences.
constexpr std::string_view kSaveCursor = "\0337";  // with its colours
constexpr std::string_view kRestoreCursor = "\0338";
constexpr std::string_view kResetScrollRegion = "\033[r";
constexpr std::string_view kDownOrScroll = "\033D";  // unlike a newline, it keeps the column
constexpr std::string_view kPlain = "\033[m";
constexpr std::string_view kInverse = "\033[7m";
constexpr std::string_view kEraseBelowLine = "\033[B\r\033[J";

std::string preserving_cursor(std::string_view commands) {
  return fmt::format("{}{}{}{}", kSaveCursor, kPlain, commands, kRestoreCursor);
}

// Resets the scroll region, and leaves at least `rows` empty rows below the cursor. It does not
// matter where a resize has put the old lines, as they are still below it.
std::string make_room(std::size_t rows) {
  std::string commands = preserving_cursor(kResetScrollRegion);
  for (std::size_t row = 0; row < rows; ++row) commands += kDownOrScroll;
  return commands + fmt::format("\033[{}A", rows) + preserving_cursor(kEraseBelowLine);
}

}  // namespace

bool Footer::is_possible() {
  const std::string kind = environment_variable("TERM").value_or("");
  return isatty(STDERR_FILENO) != 0 && !kind.empty() && kind != "dumb";
}

std::optional<Footer::Size> Footer::screen() {
  // This fails if it is not our controlling terminal, and then job control does not apply.
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  winsize size{};
  if ((foreground >= 0 && foreground != getpgrp()) ||
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return Size{size.ws_row, size.ws_col};
}

void Footer::show(const std::vector<std::string>& lines, Size screen) {
  if (is_running(written_)) return;
  const std::size_t last_scrolling = screen.rows - lines.size();
  std::string commands;
  if (std::exchange(must_make_room_, false) || shown_on_ != screen || height_ != lines.size()) {
    commands =
        make_room(lines.size()) + preserving_cursor(fmt::format("\033[1;{}r", last_scrolling));
  }
  shown_on_ = screen;
  height_ = lines.size();
  std::string rows;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    rows += fmt::format("\033[{};1H\033[2K{}{}{}", last_scrolling + 1 + index,
                        index == 0 ? kInverse : "", lines[index], kPlain);
  }
  commands += preserving_cursor(rows);
  written_ = in_background([commands] { write_all(STDERR_FILENO, commands); });
}

void Footer::remove() {
  if (!std::exchange(shown_on_, std::nullopt)) return;
  written_ = in_background([last = written_] {
    last.wait();
    write_all(STDERR_FILENO, make_room(1));
  });
  written_.wait_for(std::chrono::seconds(1));
}

}  // namespace gprof_lite::launcher
