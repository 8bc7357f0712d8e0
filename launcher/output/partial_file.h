#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// True for a dangling link too.
bool is_taken(const std::string& name);

// For when a name is taken: the name itself at attempt 0, then "run.4242.nvvp", "run.4242-2.nvvp"
// and so on. The pid goes before the last extension, or before all, as in "run.4242.json.gz".
enum class PidBefore : std::uint8_t { last_extension, all_extensions };
std::string name_with_pid(std::string name, std::uint32_t pid, int attempt, PidBefore place);

// A new file that is renamed when it is complete, and is otherwise removed. Failures set errno.
class PartialFile {
 public:
  // Creates NAME.partial, with the pid in it if that is taken. On failure fd() is negative.
  PartialFile(const std::string& name, std::uint32_t pid, PidBefore place);
  ~PartialFile() { remove(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return file_.get(); }
  // For a writer that opens path() itself.
  void close() { file_.close(); }

  // Before the rename, or a power cut could leave the final name on a file without its contents.
  [[nodiscard]] bool sync() const;
  // Without `replace`, fails with EEXIST if the name is taken.
  bool rename_to(const std::string& name, bool replace);
  // Does nothing after the rename, as another launcher may reuse the old name. Async-signal-safe.
  void remove();

 private:
  std::string path_;
  Descriptor file_;
  std::atomic<bool> is_partial_ = false;
};

}  // namespace gprof_lite::launcher
