#include "injector/transport/launcher_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/descriptor.h"

namespace gprof_lite::injector {

LauncherSocket LauncherSocket::connect(const char* path, uid_t owner) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  const Descriptor first(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (first &&
      ::connect(first.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    // Once the launcher has exited, anyone can make a socket of that name.
    if (const uid_t listener = peer_of(first.get()).uid;
        listener != owner && listener != geteuid()) {
      throw std::system_error(EPERM, std::generic_category(),
                              "another user has taken gprof-lite's socket");
    }
    // Use a descriptor above those that programs use, and never a standard stream's, which the
    // program may have closed and still write to.
    for (const int lowest : {200, STDERR_FILENO + 1}) {
      if (const int fd = fcntl(first.get(), F_DUPFD_CLOEXEC, lowest); fd >= 0) {
        return LauncherSocket(fd);
      }
    }
  }
  throw std::system_error(errno, std::generic_category(), "cannot reach gprof-lite");
}

LauncherSocket::LauncherSocket(int fd) : fd_(fd) {
  if (struct stat status{}; fstat(fd, &status) == 0) {
    device_ = status.st_dev;
    inode_ = status.st_ino;
  }
}

std::size_t LauncherSocket::send(std::span<const std::byte> bytes) {
  if (!still_ours()) return bytes.size();
  const ssize_t sent = ::send(fd_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (errno == EAGAIN || errno == EINTR || errno == ENOBUFS || errno == ENOMEM) return 0;
  close();
  return bytes.size();
}

void LauncherSocket::wait_until_writable(std::chrono::milliseconds timeout) const {
  pollfd writable{.fd = fd_, .events = POLLOUT};
  poll(&writable, 1, static_cast<int>(timeout.count()));
}

std::optional<trace::Command> LauncherSocket::next_command() {
  char byte = 0;
  const ssize_t size = still_ours() ? recv(fd_, &byte, 1, MSG_DONTWAIT) : 0;
  if (size < 0) return std::nullopt;
  return size == 0 ? trace::Command::finish : trace::Command{byte};
}

void LauncherSocket::close() {
  if (still_ours()) ::close(std::exchange(fd_, -1));
}

bool LauncherSocket::still_ours() {
  struct stat status{};
  if (fd_ >= 0 &&
      (fstat(fd_, &status) != 0 || status.st_dev != device_ || status.st_ino != inode_)) {
    fd_ = -1;
  }
  return fd_ >= 0;
}

}  // namespace gprof_lite::injector
