// Preloaded, it makes pwrite run at $DISK_SPEED megabytes a second on each thread.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int fd, const void* bytes, std::size_t size, off_t offset) {
  std::this_thread::sleep_for(
      std::chrono::microseconds(size / std::stoul(std::getenv("DISK_SPEED"))));
  return syscall(SYS_pwrite64, fd, bytes, size, offset);
}
