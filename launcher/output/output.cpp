#include "launcher/output/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "base/io.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"
#include "launcher/process/paths.h"
#include "reporters/text/messages.h"

namespace gprof_lite::launcher {
namespace {

// Appending keeps the text intact when the program, or another gprof-lite, writes to the same file.
Descriptor open_log(const std::string& path, int flags = 0) {
  return Descriptor(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | flags, 0666));
}

// With %p the names are not known before the processes start, so our own pid is used as a test.
void check_can_create(const NamePattern& pattern, const std::string& log_file) {
  const std::string path = pattern.for_pid(static_cast<std::uint32_t>(getpid()));
  if (open_log(path, O_EXCL)) {
    unlink(path.c_str());
  } else if (errno != EEXIST) {
    throw system_failure("write the log file " + log_file);
  }
}

bool same_file(int left, int right) {
  struct stat first{};
  struct stat second{};
  return fstat(left, &first) == 0 && fstat(right, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

Output::Output(const std::string& log_file, std::span<const std::string> protected_paths) {
  if (log_file == "%1" || log_file == "/dev/stdout" || log_file == "/dev/fd/1") {
    stream_ = STDOUT_FILENO;
    return;
  }
  if (log_file == "%2" || log_file == "/dev/stderr" || log_file == "/dev/fd/2") {
    stream_ = STDERR_FILENO;
    return;
  }
  const NamePattern& pattern = pattern_.emplace(log_file, "--log-file");
  if (pattern.has_pid()) {
    check_can_create(pattern, log_file);
    return;
  }
  const std::string path = pattern.for_pid(0);
  for (const std::string& other : protected_paths) {
    if (same_path(path, other))
      throw bad_option("the log file would replace {}. Choose another name.", other);
  }
  file_ = open_log(path);
  if (!file_) throw system_failure("write the log file " + path);
  stream_ = file_.get();
}

void Output::begin() {
  // The program may already be writing to its own streams. A pipe or a device is not affected.
  if (file_ && !same_file(stream_, STDOUT_FILENO) && !same_file(stream_, STDERR_FILENO)) {
    [[maybe_unused]] const int ignored = ftruncate(stream_, 0);
  }
}

void Output::write(std::uint32_t pid, std::string_view text) {
  if (text.empty() && pending_.empty()) return;
  if (background_.valid()) background_.wait();
  for (const auto& [owner, line] : std::exchange(pending_, {})) write_now(owner, line);
  write_now(pid, text);
}

void Output::write_in_background(std::function<void(const Write&)> job) {
  background_ = in_background([this, job = std::move(job), pending = std::exchange(pending_, {})] {
    for (const auto& [owner, line] : pending) write_now(owner, line);
    job(std::bind_front(&Output::write_now, this));
  });
}

bool Output::is_busy() const { return is_running(background_); }

void Output::write_now(std::uint32_t pid, std::string_view text) {
  if (text.empty()) return;
  if (!pattern_) {
    write_to(stream_, "the report", text);
    return;
  }
  const std::string path = pattern_->for_pid(pid);
  if (file_) {
    write_to(stream_, path, text);
  } else if (const auto file = open_log(path, files_truncated_.insert(pid).second ? O_TRUNC : 0)) {
    write_to(file.get(), path, text);
  } else {
    fall_back(path, text);
  }
}

void Output::write_without_waiting(std::uint32_t pid, std::string_view text) {
  pollfd writable{.fd = stream_, .events = POLLOUT};
  if (is_busy() || (stream_ >= 0 && poll(&writable, 1, 0) == 0)) {
    pending_.emplace_back(pid, text);
  } else {
    write(pid, text);
  }
}

void Output::write_to(int fd, const std::string& name, std::string_view text) {
  // EPIPE is no error: the reader has exited, as `head` does.
  if (write_all(fd, text) || errno == EPIPE) return;
  if (fd != STDERR_FILENO) fall_back(name, text);
  failed_ = true;
}

void Output::fall_back(const std::string& name, std::string_view text) {
  const std::string reason = error_text(errno);
  if (!failed_.exchange(true)) {
    write_all(STDERR_FILENO,
              reporters::text::error_line(fmt::format(
                  "cannot write {}: {}. The text is printed here instead.", name, reason)));
  }
  write_all(STDERR_FILENO, text);
}

std::optional<std::size_t> Output::terminal_width() const {
  winsize size{};
  if (ioctl(stream_, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

}  // namespace gprof_lite::launcher
