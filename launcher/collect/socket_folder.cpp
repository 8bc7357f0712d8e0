#include "launcher/collect/socket_folder.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/io.h"
#include "launcher/failure.h"
#include "launcher/process/paths.h"

namespace gprof_lite::launcher {

SocketFolder::SocketFolder() {
  // TMPDIR may be missing, too long for a socket's address, or on a file system without sockets.
  const std::string preferred = temporary_folder();
  int error = 0;
  for (const char* parent : {preferred.c_str(), "/tmp", "/dev/shm"}) {
    PrivateFolder::remove_abandoned(parent);
    if (*parent != '/') continue;
    if (listen_under(parent)) return;
    error = errno;
    remove();
  }
  throw system_failure("make a socket under TMPDIR, /tmp or /dev/shm", error);
}

bool SocketFolder::listen_under(const std::string& parent) {
  const PrivateFolder& folder = folder_.emplace(parent);
  if (folder.path().empty()) return false;
  path_ = folder.path() + "/socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path_.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return false;
  }
  path_.copy(address.sun_path, path_.size());
  listener_ = Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return listener_ &&
         bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         listen(listener_.get(), SOMAXCONN) == 0;
}

bool SocketFolder::exists() const { return path_exists(path_); }

}  // namespace gprof_lite::launcher
