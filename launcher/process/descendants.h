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
  // Before the program starts. Lists the processes that exist now, for alive() to skip.
  Descendants();

  [[nodiscard]] std::vector<LiveProcess> alive(const std::string& socket) const;

 private:
  // A process that reuses a pid gets a folder in /proc with a new inode.
  std::vector<std::pair<pid_t, ino_t>> preexisting_;  // sorted
};

}  // namespace gprof_lite::launcher
