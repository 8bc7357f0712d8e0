#pragma once

#include <dlfcn.h>

namespace gprof_lite::injector {

// A result of dlsym, which converts to any function pointer.
struct Symbol {
  void* address;

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address);
  }
};

// A function of the driver that loaded us, or null.
inline Symbol driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return {driver != nullptr ? dlsym(driver, name) : nullptr};
}

}  // namespace gprof_lite::injector
