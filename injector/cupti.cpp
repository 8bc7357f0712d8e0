#include "injector/cupti.h"

#include <dlfcn.h>

#include "base/clock.h"

namespace gprof_lite::injector {

Symbol Cupti::find(const char* name) const {
  if (void* address = dlsym(library, name)) return {address};
  throw TracingError(std::string("the library that was loaded has no ") + name,
                     trace::ProblemKind::cupti_missing);
}

trace::Nanoseconds Cupti::measure_clock_offset() const {
  std::uint64_t time = 0;
  get_timestamp(&time);
  const trace::Nanoseconds wall = wall_clock();
  const bool counts_from_boot = time != 0 && time < wall / 2;
  return counts_from_boot ? wall - time : 0;
}

std::string Cupti::describe(CUptiResult result) const {
  const char* text = nullptr;
  if (get_result_string(result, &text) == CUPTI_SUCCESS && text != nullptr) return text;
  return "CUPTI error " + std::to_string(result);
}

void Cupti::check(CUptiResult result, std::string_view action) const {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw TracingError("another profiler holds it already (" + describe(result) +
                       "). Turn that one off; it may be inside the program or around gprof-lite");
  }
  if (result != CUPTI_SUCCESS)
    throw TracingError(std::string(action) + " gave " + describe(result));
}

}  // namespace gprof_lite::injector
