// Preloaded, it makes pwrite run at $DISK_SPEED megabytes a second on each thread. At 0, each
// write of many pages stalls for a minute.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int fd, const void* bytes, std::size_t size, off_t offset) {
  if (const std::size_t speed = std::stoul(std::getenv("DISK_SPEED")); speed > 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(size / speed));
  } else if (size > 16384) {
    std::this_thread::sleep_for(std::chrono::minutes(1));
  }
  return syscall(SYS_pwrite64, fd, bytes, size, offset);
}
