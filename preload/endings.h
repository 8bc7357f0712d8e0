// The preloaded library catches the ways of exiting that run no exit handler. It interposes the C
// library's functions, and until the injector gives it hooks, each only calls the original.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "trace/endings.h"

#define GPROF_LITE_EXPORT extern "C" __attribute__((visibility("default")))

namespace gprof_lite::preload {

// Null until CUDA has started, and in a child of fork or vfork.
const trace::ExitHooks* hooks() noexcept;

// Installs our handler for each signal whose default action ends the process.
void catch_signals() noexcept;

// From now on, the injector flushes before the program closes descriptors that are not its own.
void watch_descriptors() noexcept;

// The next definition of a function that we interpose.
template <class Function>
class Original {
 public:
  constexpr explicit Original(const char* name) : name_(name) {}

  // dlsym is safe neither in a signal handler nor after vfork, so each is also looked up at
  // start-up. But other libraries may start, and call us, before that.
  Function* get() noexcept {
    if (function_ == nullptr) function_ = dlsym(RTLD_NEXT, name_);
    return reinterpret_cast<Function*>(function_.load());
  }
  [[nodiscard]] bool is_found() const noexcept { return function_ != nullptr; }

 private:
  const char* name_;
  std::atomic<void*> function_{nullptr};
};

}  // namespace gprof_lite::preload
