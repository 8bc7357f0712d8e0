#include "injector/session/cupti_search.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "injector/cupti.h"
#include "injector/driver.h"
#include "trace/gpu_support.h"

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

using Gpus = std::vector<const trace::GpuFamily*>;

std::optional<std::uint32_t> version_of(void* library) {
  const decltype(&cuptiGetVersion) get_version = Symbol{dlsym(library, "cuptiGetVersion")};
  std::uint32_t version = 0;
  if (get_version == nullptr || get_version(&version) != CUPTI_SUCCESS) return std::nullopt;
  return version;
}

std::size_t count_traced(const Gpus& gpus, void* library) {
  const std::optional<std::uint32_t> version = gpus.empty() ? std::nullopt : version_of(library);
  return static_cast<std::size_t>(std::ranges::count_if(
      gpus, [&](const trace::GpuFamily* gpu) { return !version || gpu->is_traced_by(*version); }));
}

// The first that can trace every GPU, or else the most of them.
void* open_best(const std::vector<std::string>& folders, int newest, int oldest, const Gpus& gpus) {
  std::string best;
  std::size_t most = 0;
  for (int major = newest; major >= oldest; --major) {
    for (const std::string& folder : folders) {
      const std::string path = folder + library_name(major);
      void* library = dlopen(path.c_str(), RTLD_LAZY);
      if (library == nullptr) continue;
      const std::size_t traced = count_traced(gpus, library);
      if (traced == gpus.size()) return library;
      dlclose(library);
      if (best.empty() || traced > most) best = path;
      most = std::max(most, traced);
    }
  }
  return best.empty() ? nullptr : dlopen(best.c_str(), RTLD_LAZY);
}

void* find_cupti(int newest, const char* chosen, const Gpus& gpus) {
  // A second copy would compete with the program's for the driver, which allows one tracer.
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = dlopen(library_name(major).c_str(), RTLD_LAZY | RTLD_NOLOAD))
      return library;
  }
  if (chosen != nullptr) {
    if (void* library = dlopen(chosen, RTLD_LAZY)) return library;
    fail(dlerror());
  }
  int suitable = newest;
  for (const trace::GpuFamily* gpu : gpus) suitable = std::min(suitable, gpu->newest_major);
  const std::vector<std::string> folders = cupti_folders();
  if (void* library = open_best(folders, suitable, kOldestMajor, gpus)) return library;
  // One that is too new may trace some of the GPUs, and otherwise gives a clearer error.
  for (int major = suitable + 1; major <= newest + 1; ++major) {
    if (void* library = open_best(folders, major, major, {})) return library;
  }
  fail("no " + library_name(suitable) + " on the library path, in a toolkit or in a wheel");
}

void check_version(void* library, int driver, const Gpus& gpus) {
  constexpr std::uint32_t kPerMajor = 10'000;  // from CUDA 13 on
  const std::optional<std::uint32_t> version = version_of(library);
  if (!version) return;
  const auto major = static_cast<int>(*version / kPerMajor);
  // Only its name tells 12.0 from 11.8.
  const bool is_too_old =
      *version < trace::kOldestCupti ||
      (*version == trace::kOldestCupti &&
       library != dlopen(library_name(kOldestMajor).c_str(), RTLD_LAZY | RTLD_NOLOAD));
  std::string cause;
  if (is_too_old) {
    cause = " is older than CUDA 12";
  } else if (major > driver) {
    cause = " is for CUDA " + std::to_string(major) + ", and the driver stops at CUDA " +
            std::to_string(driver);
  } else if (!gpus.empty() && count_traced(gpus, library) == 0) {
    cause = " cannot trace " + std::string(gpus.front()->name) + ", which needs " +
            std::string(gpus.front()->needs);
  } else {
    return;
  }
  Dl_info file{};
  const bool has_path = dladdr(dlsym(library, "cuptiGetVersion"), &file) != 0;
  throw TracingError((has_path ? file.dli_fname : "CUPTI") + cause,
                     trace::ProblemKind::cupti_mismatch);
}

}  // namespace

void* open_cupti() {
  const int newest = driver_major();
  if (newest < kOldestMajor) {
    fail("the driver stops at CUDA " + std::to_string(newest) + ", and 12 or later is needed");
  }
  const char* chosen = std::getenv("GPROF_LITE_CUPTI");
  // The PCI ids may mislead, so they do not overrule the user.
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  const Gpus gpus = is_chosen ? Gpus() : trace::installed_gpus();
  void* library = find_cupti(newest, is_chosen ? chosen : nullptr, gpus);
  check_version(library, newest, gpus);
  return library;
}

}  // namespace gprof_lite::injector
