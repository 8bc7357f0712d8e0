#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace gprof_lite::launcher {

struct LiveProcess {
  pid_t pid;
  std::string name;
};

// Finds the processes that are alive and have our socket in their environment, so that they could
// still start CUDA under us. Adopting orphans would find them too, but would change their parent.
class Descendants {
 public:
  // Before the program starts. Those that are there now need not be read when a report is awaited.
  Descendants();

  [[nodiscard]] std::vector<LiveProcess> alive(const std::string& socket) const;

 private:
  // A process that takes over an id gets a folder in /proc with a new inode.
  std::vector<std::pair<pid_t, ino_t>> strangers_;  // sorted
};

}  // namespace gprof_lite::launcher
