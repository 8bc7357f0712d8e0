#include "launcher/output/free_name.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace gprof_lite::launcher {

bool is_taken(const std::string& name) {
  struct stat status{};
  return lstat(name.c_str(), &status) == 0;
}

bool move_to_free_name(const std::string& path, const std::string& name) {
  // Unlike rename, link refuses a name that is taken, also on NFS. Some file systems have no links.
  if (link(path.c_str(), name.c_str()) == 0) {
    unlink(path.c_str());
    return true;
  }
  if (!is_taken(name)) return std::rename(path.c_str(), name.c_str()) == 0;
  errno = EEXIST;
  return false;
}

}  // namespace gprof_lite::launcher
