#include "launcher/collect/unreachable_processes.h"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <random>

#include "analysis/warnings.h"
#include "trace/unreachable.h"

namespace gprof_lite::launcher {

namespace unreachable = trace::unreachable;

UnreachableProcesses::UnreachableProcesses()
    : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  std::random_device random("/dev/urandom");
  while (variable_.size() < 2 * unreachable::kLength) variable_ += fmt::format("{:08x}", random());
  const sockaddr_un address = unreachable::address_of(variable_);
  const int on = 1;
  if (setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address),
           unreachable::kAddressBytes) != 0) {
    socket_ = {};
  }
}

std::vector<analysis::Warning> UnreachableProcesses::take_warnings(bool was_removed) {
  const Descriptor line = std::move(socket_);
  shutdown(line.get(), SHUT_RD);  // so that the queue ends
  std::vector<analysis::Warning> warnings;
  for (;;) {
    std::array<char, unreachable::kLength + 1> text{};
    iovec buffer{text.data(), text.size()};
    // With room for the credentials alone, so that no descriptor is received.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
    msghdr message{.msg_iov = &buffer,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    if (recvmsg(line.get(), &message, 0) < 0 || CMSG_FIRSTHDR(&message) == nullptr) return warnings;
    if (!variable_.ends_with(std::string_view(text.data(), unreachable::kLength))) continue;
    ucred sender{};
    std::memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
    if (text.back() == static_cast<char>(unreachable::Cause::denied)) {
      warnings.push_back(analysis::warnings::process_of_other_user(sender.pid, sender.uid));
    } else if (!was_removed) {
      warnings.push_back(analysis::warnings::process_without_socket(sender.pid));
    }
  }
}

}  // namespace gprof_lite::launcher
