#include "launcher/output/print_lock.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "base/polling.h"
#include "trace/events.h"
#include "trace/identity.h"

namespace gprof_lite::launcher {
namespace {

using namespace std::chrono_literals;

bool has_unread_text(int stream) {
  struct stat status{};
  int bytes = 0;
  return fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode) &&
         ioctl(stream, FIONREAD, &bytes) == 0 && bytes > 0;
}

}  // namespace

PrintLock::PrintLock(bool prints) {
  if (!prints || trace::own_rank() == trace::kNoRank) return;
  // The lock is an abstract address, bound but not listened on: it leaves no file and dies with us.
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "gprof-lite-print-{}", getuid());
  socket_ = Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto try_lock = [&] {
    return bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
           errno != EADDRINUSE;
  };
  if (!poll_until(try_lock, 750ms, 1ms)) socket_.close();
}

PrintLock::~PrintLock() {
  if (!socket_) return;
  // Text that is still in our pipe could be interleaved with the next rank's text.
  poll_until([] { return !has_unread_text(STDERR_FILENO) && !has_unread_text(STDOUT_FILENO); },
             200ms, 1ms);
}

}  // namespace gprof_lite::launcher
