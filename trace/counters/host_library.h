#pragma once

#include <dlfcn.h>

#include <string>

namespace gprof_lite::trace::counters {

// Call this before CUPTI's profiler starts. CUPTI asks the loader for this library by its bare
// name. From a wheel, that finds none or a toolkit's of another version, unless the one beside
// CUPTI is mapped already.
inline void load_host_library(const std::string& cupti_file) {
  constexpr const char* kName = "libnvperf_host.so";
  if (dlopen(kName, RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
  dlopen((cupti_file.substr(0, cupti_file.rfind('/') + 1) + kName).c_str(), RTLD_LAZY);
}

}  // namespace gprof_lite::trace::counters
