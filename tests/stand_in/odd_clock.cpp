// Preloaded, it gives one process the clocks of other machines:
//
//   CLOCK_STEP=60   after a second, the wall clock steps by that many seconds, as under NTP
//   BOOT_CLOCK=1    CUPTI's clock counts from the boot, as on WSL

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

bool is_in_cupti(const void* address) {
  Dl_info file{};
  return dladdr(address, &file) != 0 && std::strstr(file.dli_fname, "libcupti") != nullptr;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  if (clock != CLOCK_REALTIME) return real(clock, time);
  if (std::getenv("BOOT_CLOCK") != nullptr && is_in_cupti(__builtin_return_address(0)))
    return real(CLOCK_MONOTONIC_RAW, time);
  const int result = real(clock, time);
  static const timespec first = *time;
  const bool is_late = time->tv_sec - first.tv_sec > (time->tv_nsec < first.tv_nsec ? 1 : 0);
  if (const char* step = std::getenv("CLOCK_STEP"); step != nullptr && is_late)
    time->tv_sec += std::strtol(step, nullptr, 10);
  return result;
}
