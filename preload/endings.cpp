#include "endings.h"

#include <unistd.h>

namespace gprof_lite::preload {
namespace {

std::atomic<const trace::ExitHooks*> installed_hooks{nullptr};
pid_t hooks_pid = 0;

}  // namespace

const trace::ExitHooks* hooks() noexcept {
  const trace::ExitHooks* found = installed_hooks;
  return found != nullptr && getpid() == hooks_pid ? found : nullptr;
}

GPROF_LITE_EXPORT void gprof_lite_catch_endings_1(const trace::ExitHooks* ending_hooks) noexcept {
  hooks_pid = getpid();
  installed_hooks = ending_hooks;
  catch_signals();
  watch_descriptors();
}

// This reaches AddressSanitizer also when a script replaces ASAN_OPTIONS.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
GPROF_LITE_EXPORT const char* __asan_default_options() noexcept { return trace::kAsanOptions; }

// CUPTI leaks a few bytes, which must not turn a program's success into a failure.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
GPROF_LITE_EXPORT const char* __lsan_default_suppressions() noexcept {
  return "leak:libcupti.so\n";
}
GPROF_LITE_EXPORT const char* __lsan_default_options() noexcept { return "print_suppressions=0"; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace gprof_lite::preload
