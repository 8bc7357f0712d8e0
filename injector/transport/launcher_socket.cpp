#include "injector/transport/launcher_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/environment.h"

namespace gprof_lite::injector {

Descriptor connect_to_launcher(const char* path, uid_t owner) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  Descriptor line(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!line ||
      connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot reach gprof-lite");
  }
  // Once the launcher has exited, anyone can make a socket of that name.
  if (const uid_t listener = peer_of(line.get()).uid; listener != owner && listener != geteuid()) {
    throw std::system_error(EPERM, std::generic_category(),
                            "another user has taken gprof-lite's socket");
  }
  return line;
}

bool report_unreachable(trace::unreachable::Cause cause) {
  using namespace trace::unreachable;
  const std::string value = environment_variable(kVariable).value_or("");
  if (value.size() != 2 * kLength) return false;
  const std::string text = value.substr(kLength) + static_cast<char>(cause);
  const sockaddr_un address = address_of(value);
  const Descriptor line(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return sendto(line.get(), text.data(), text.size(), MSG_NOSIGNAL,
                reinterpret_cast<const sockaddr*>(&address), kAddressBytes) > 0;
}

}  // namespace gprof_lite::injector
