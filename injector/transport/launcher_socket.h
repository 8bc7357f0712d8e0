#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>

#include "trace/settings.h"

namespace gprof_lite::injector {

// Our end of the connection to the launcher. The program may close its descriptor and reuse the
// number, so each use first checks that it is still the same socket. Once it is not, or the
// launcher has exited, all that is sent is discarded.
class LauncherSocket {
 public:
  // Throws std::system_error, also if the listener is neither the owner nor this process's user.
  static LauncherSocket connect(const char* path, uid_t owner);

  // Takes ownership of a connected socket. It stays open until close() or the end of the process.
  explicit LauncherSocket(int fd);

  // How many bytes were taken, which is 0 if the socket is full. Does not wait.
  std::size_t send(std::span<const std::byte> bytes);
  void wait_until_writable(std::chrono::milliseconds timeout) const;
  // Does not wait. A closed connection reads as `finish`.
  std::optional<trace::Command> next_command();
  void close();

 private:
  bool still_ours();

  int fd_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace gprof_lite::injector
