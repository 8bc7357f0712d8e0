// Stands in for the two libraries of PyTorch's allocator: libc10 with STAND_IN_C10, else
// libc10_cuda. The second also serves as any library through which a script makes a step.

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
namespace c10 {
struct Device {
  std::int8_t type;
  std::int8_t index;
};
void reportMemoryUsageToProfiler(void*, std::int64_t, std::size_t, std::size_t, Device);
void reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device);
}  // namespace c10

#ifdef STAND_IN_C10
namespace {
int reports = 0;
}
void c10::reportMemoryUsageToProfiler(void*, std::int64_t, std::size_t, std::size_t, Device) {
  ++reports;
}
void c10::reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device) { ++reports; }
extern "C" int reports_received() { return reports; }
#else
extern "C" int through(int (*step)(const char*), const char* text) {
  const volatile int result = step(text);  // so that this frame stays on the stack
  return result;
}
// A null address is a refusal, and a negative size a free.
extern "C" void report(void* address, std::int64_t size, std::size_t total) {
  if (address == nullptr) return c10::reportOutOfMemoryToProfiler(size, total, 0, {1, 0});
  c10::reportMemoryUsageToProfiler(address, size, total, 0, {1, 0});
}
#endif
// NOLINTEND(readability-identifier-naming)
