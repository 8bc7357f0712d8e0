#include "launcher/process/cuda_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <array>
#include <utility>

#include "launcher/process/paths.h"

namespace gprof_lite::launcher {

CudaLibrary::CudaLibrary(const std::string& name, Function<int, const char**> error_name,
                         BeforeCall before_call)
    : error_name_(error_name), before_call_(std::move(before_call)) {
  before_call_("dlopen of " + name);
  handle_ = dlopen(name.c_str(), RTLD_LAZY);
  if (handle_ == nullptr) throw CudaError(dlerror());
}

// With links resolved, since the name of the driver's real file holds its version.
std::string CudaLibrary::file() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? real_path(map->l_name)
                                                                         : "";
}

void* CudaLibrary::prepare(const char* function) const {
  before_call_(function);
  void* address = dlsym(handle_, function);
  if (address == nullptr) throw CudaError(fmt::format("{} has no {}", file(), function));
  return address;
}

void CudaLibrary::check(const char* function, int result) const {
  if (result == 0) return;
  const char* name = nullptr;
  if (void* error_name = dlsym(handle_, error_name_.name)) {
    reinterpret_cast<int (*)(int, const char**)>(error_name)(result, &name);
  }
  throw CudaError(name != nullptr ? fmt::format("{} returned {} ({})", function, name, result)
                                  : fmt::format("{} returned error {}", function, result),
                  result);
}

std::string device_name(const CudaLibrary& driver, int device) {
  std::array<char, 256> name{};
  driver.call(Function<char*, int, int>{"cuDeviceGetName"}, name.data(), name.size() - 1, device);
  return name.data();
}

}  // namespace gprof_lite::launcher
