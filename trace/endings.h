// How the preloaded library tells the injector that a process is ending.
//
//   program ── _exit, exec, a fatal signal ──▶ preload ── ExitHooks ──▶ injector
//
// The preloaded library does nothing until the injector, once CUDA has started, registers these.
#pragma once

namespace gprof_lite::trace {

// Each is async-signal-safe, returns in bounded time, and is called only in the process that
// registered it.
struct ExitHooks {
  // The process ends now.
  void (*finish)();
  // It may end now, or lose its GPU. Its other threads make no CUDA call until one of the next two.
  void (*catch_up)();
  // It did not end.
  void (*resume)();
  // No further hook will be called: if the process is still alive shortly after, it did not end.
  void (*resume_unless_ended)();
  // The signal is about to end it. False if the thread was interrupted inside CUDA and must first
  // continue, to release CUDA's locks; the signal is then raised again after the flush.
  bool (*finish_before_signal)(int signal, bool may_wait);
};

using CatchEndings = void (*)(const ExitHooks* hooks);
inline constexpr const char* kCatchEndingsSymbol = "gprof_lite_catch_endings_1";

// AddressSanitizer refuses to start behind a preloaded library, and its leak check can crash on the
// thread-local data of one that is loaded late.
inline constexpr const char* kAsanOptions = "verify_asan_link_order=0:intercept_tls_get_addr=0";

}  // namespace gprof_lite::trace
