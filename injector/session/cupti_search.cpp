#include "injector/session/cupti_search.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "injector/cupti.h"
#include "injector/driver.h"

namespace gprof_lite::injector {
namespace {

constexpr int kOldestMajor = 12;
constexpr int kNewestKnownMajor = 13;

std::string library_name(int major) { return "libcupti.so." + std::to_string(major); }

// The newest major version of CUDA that the driver runs.
int driver_major() {
  const decltype(&cuDriverGetVersion) get_version = driver_function("cuDriverGetVersion");
  int version = 0;
  return get_version != nullptr && get_version(&version) == CUDA_SUCCESS ? version / 1000
                                                                         : kNewestKnownMajor;
}

[[noreturn]] void fail(const std::string& detail) {
  throw TracingError(detail, trace::ProblemKind::cupti_missing);
}

void* open_from(const std::vector<std::string>& folders, int major) {
  for (const std::string& folder : folders) {
    if (void* library = dlopen((folder + library_name(major)).c_str(), RTLD_LAZY)) return library;
  }
  return nullptr;
}

void* find_cupti(int newest) {
  // A second copy would compete with the program's for the driver, which allows one tracer.
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = dlopen(library_name(major).c_str(), RTLD_LAZY | RTLD_NOLOAD))
      return library;
  }
  if (const char* path = std::getenv("GPROF_LITE_CUPTI"); path != nullptr && *path != '\0') {
    if (void* library = dlopen(path, RTLD_LAZY)) return library;
    fail(dlerror());
  }
  const std::vector<std::string> folders = cupti_folders();
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = open_from(folders, major)) return library;
  }
  // One that is too new is of no use, but gives a clearer error.
  if (void* library = open_from(folders, newest + 1)) return library;
  fail("no " + library_name(newest) + " on the library path, in a toolkit or in a wheel");
}

void check_version(void* library, int driver) {
  constexpr std::uint32_t kCuda12 = 19;
  constexpr std::uint32_t kPerMajor = 10'000;  // from CUDA 13 on
  void* symbol = dlsym(library, "cuptiGetVersion");
  const decltype(&cuptiGetVersion) get_version = Symbol{symbol};
  std::uint32_t version = 0;
  if (get_version == nullptr || get_version(&version) != CUPTI_SUCCESS) return;
  const auto major = static_cast<int>(version / kPerMajor);
  if (version >= kCuda12 && major <= driver) return;
  Dl_info file{};
  const std::string path = dladdr(symbol, &file) != 0 ? file.dli_fname : "CUPTI";
  const std::string cause = version < kCuda12
                                ? " is older than CUDA 12"
                                : " is for CUDA " + std::to_string(major) +
                                      ", and the driver stops at CUDA " + std::to_string(driver);
  throw TracingError(path + cause, trace::ProblemKind::cupti_mismatch);
}

}  // namespace

void* open_cupti() {
  const int newest = driver_major();
  if (newest < kOldestMajor) {
    fail("the driver stops at CUDA " + std::to_string(newest) + ", and 12 or later is needed");
  }
  void* library = find_cupti(newest);
  check_version(library, newest);
  return library;
}

}  // namespace gprof_lite::injector
