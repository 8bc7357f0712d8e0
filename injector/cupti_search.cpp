#include "injector/cupti_search.h"

#include <dlfcn.h>
#include <glob.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "injector/cupti.h"

namespace gprof_lite::injector {
namespace {

constexpr int kOldestMajor = 12;
constexpr int kNewestKnownMajor = 13;
constexpr const char* kLibraryFolders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"};

std::string library_name(int major) { return "libcupti.so." + std::to_string(major); }

void* open_mapped(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD); }

// The newest major version of CUDA that the driver runs.
int driver_major() {
  void* driver = open_mapped("libcuda.so.1");
  void* symbol = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  if (symbol == nullptr || reinterpret_cast<int (*)(int*)>(symbol)(&version) != 0) {
    return kNewestKnownMajor;
  }
  return version / 1000;
}

// Each ends with a slash, but for the first, which leaves the search to the dynamic loader.
std::vector<std::string> search_folders() {
  std::vector<std::string> folders{""};
  const auto add_toolkit = [&folders](const std::string& root) {
    for (const char* folder : kLibraryFolders) folders.push_back(root + folder);
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root == '/') {
      add_toolkit(root);
    }
  }
  if (*GPROF_LITE_BUILD_CUPTI_DIR != '\0') folders.emplace_back(GPROF_LITE_BUILD_CUPTI_DIR "/");
  add_toolkit("/usr/local/cuda");
  add_toolkit("/opt/cuda");
  glob_t versions{};
  if (glob("/usr/local/cuda-*", 0, nullptr, &versions) == 0) {
    for (std::size_t index = versions.gl_pathc; index-- > 0;) add_toolkit(versions.gl_pathv[index]);
  }
  globfree(&versions);
  return folders;
}

[[noreturn]] void fail(const std::string& detail) {
  throw TracingError(trace::ProblemKind::cupti_missing, detail);
}

}  // namespace

void* open_cupti() {
  const int newest = driver_major();
  if (newest < kOldestMajor) {
    fail("the driver stops at CUDA " + std::to_string(newest) + ", and 12 or later is needed");
  }
  // A second copy would compete with the program's for the driver's one tracing slot.
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = open_mapped(library_name(major))) return library;
  }
  if (const char* path = std::getenv("GPROF_LITE_CUPTI"); path != nullptr && *path != '\0') {
    if (void* library = dlopen(path, RTLD_LAZY)) return library;
    fail(dlerror());
  }
  const std::vector<std::string> folders = search_folders();
  for (int major = newest; major >= kOldestMajor; --major) {
    for (const std::string& folder : folders) {
      if (void* library = dlopen((folder + library_name(major)).c_str(), RTLD_LAZY)) return library;
    }
  }
  fail("no " + library_name(newest) + " on the library path or in a CUDA toolkit");
}

}  // namespace gprof_lite::injector
