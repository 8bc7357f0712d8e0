// A program that closes every descriptor, as some do before exec, closes the driver's too, and
// CUPTI then loses the times of the work that it has not delivered. So we open one just before the
// driver opens its own, and flush when the program closes that.

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "endings.h"

namespace gprof_lite::preload {
namespace {

Original<int(int)> original_close("close");
Original<int(unsigned, unsigned, int)> original_close_range("close_range");
Original<void(int)> original_closefrom("closefrom");

std::atomic<long> sentinel{-1};

__attribute__((constructor)) void find_closing_originals() {
  original_close.get();
  original_close_range.get();
  original_closefrom.get();
  dlerror();  // an older C library lacks the last two, and the program must not find that error
}

void before_closing(long first, long last) {
  if (const long watched = sentinel; watched < 0 || watched < first || watched > last) return;
  const trace::ExitHooks* injector = hooks();
  if (injector == nullptr || sentinel.exchange(-1) < 0) return;
  const int error = errno;
  injector->catch_up();
  injector->resume();
  errno = error;
}

}  // namespace

void watch_descriptors() noexcept {
  const int lowest = eventfd(0, EFD_CLOEXEC);
  // The program may have closed a standard stream, and still write to it.
  const bool is_standard = lowest >= 0 && lowest <= STDERR_FILENO;
  sentinel = is_standard ? fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : lowest;
  if (is_standard) close(lowest);
}

}  // namespace gprof_lite::preload

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
using namespace gprof_lite::preload;

GPROF_LITE_EXPORT int close(int fd) {
  before_closing(fd, fd);
  // An allocator may call this as it starts, and dlsym may allocate.
  if (!original_close.is_found()) return static_cast<int>(syscall(SYS_close, fd));
  return original_close.get()(fd);
}

GPROF_LITE_EXPORT int close_range(unsigned first, unsigned last, int flags) noexcept {
  constexpr int kOnlyOnExec = 4;  // CLOSE_RANGE_CLOEXEC
  if (original_close_range.get() == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  if ((flags & kOnlyOnExec) == 0) before_closing(first, last);
  return original_close_range.get()(first, last, flags);
}

GPROF_LITE_EXPORT void closefrom(int first) noexcept {
  before_closing(first, INT_MAX);
  if (original_closefrom.get() != nullptr) return original_closefrom.get()(first);
  for (int fd = first, end = getdtablesize(); fd < end; ++fd) close(fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
