// How a process that cannot reach the launcher's socket says so.
//
// It sends one datagram to an abstract socket, which needs no file and no permission. Anyone can
// send there, so the launcher believes only a datagram with the secret from the job's environment,
// and takes from it only the cause and the sender's credentials.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gprof_lite::trace::unreachable {

// Its value is the socket's name and then the secret, each of kLength characters.
inline constexpr const char* kVariable = "GPROF_LITE_UNREACHABLE";
inline constexpr std::size_t kLength = 32;

// The datagram is the secret and then one of these.
enum class Cause : char { denied = 'D', not_found = 'N' };

inline sockaddr_un address_of(std::string_view value) {
  sockaddr_un address{.sun_family = AF_UNIX};
  value.copy(&address.sun_path[1], kLength);
  return address;
}
inline constexpr socklen_t kAddressBytes = offsetof(sockaddr_un, sun_path) + 1 + kLength;

}  // namespace gprof_lite::trace::unreachable
