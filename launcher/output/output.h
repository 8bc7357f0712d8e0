#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "launcher/cli/name_pattern.h"

namespace gprof_lite::launcher {

// Where our own text goes: a standard stream, a file, or a file for each process.
class Output {
 public:
  explicit Output(int standard_stream) : stream_(standard_stream) {}

  // For the value of --log-file. Throws Failure if it cannot be written or is one of
  // `protected_paths`. The file is not truncated until begin().
  Output(const std::string& log_file, std::span<const std::string> protected_paths);

  // The program has started.
  void begin();

  // Text that cannot be written goes to stderr instead, after an error line.
  void write(std::uint32_t pid, std::string_view text);

  // If the stream is full, as a pipe to a pager can be, the text is queued until the next write.
  void write_without_waiting(std::uint32_t pid, std::string_view text);

  // Runs the job on another thread, and whatever is written later comes after its text. Must not be
  // called while is_busy().
  using Write = std::function<void(std::uint32_t pid, std::string_view text)>;
  void write_in_background(std::function<void(const Write&)> job);
  [[nodiscard]] bool is_busy() const;

  [[nodiscard]] bool is_stdout() const { return stream_ == STDOUT_FILENO; }
  [[nodiscard]] bool is_stderr() const { return stream_ == STDERR_FILENO; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::optional<std::size_t> terminal_width() const;

 private:
  void write_now(std::uint32_t pid, std::string_view text);
  void write_to(int fd, const std::string& name, std::string_view text);
  void fall_back(const std::string& name, std::string_view text);

  int stream_ = -1;
  std::optional<NamePattern> pattern_;
  Descriptor file_;  // unless the name holds the pid
  std::set<std::uint32_t> files_truncated_;
  std::vector<std::pair<std::uint32_t, std::string>> pending_;
  std::atomic<bool> failed_ = false;
  std::future<void> background_;  // last, so that it is waited for before the others are destroyed
};

}  // namespace gprof_lite::launcher
