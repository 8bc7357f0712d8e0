// Signals that end the process.
//
// Our handler replaces the default action, also when the program restores that, as Python does
// after Ctrl-C and most crash handlers do. A program that queries the action is told SIG_DFL.
//
// The program's own handlers are left alone, except two kinds after which the default action is
// restored without our seeing it: one-shot handlers, and those for SIGABRT. We wrap those.

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "endings.h"

namespace gprof_lite::preload {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int);

// The thread that gets one of these has caused it, and cannot continue.
constexpr std::array kSynchronous = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL, SIGTRAP,
                                     SIGABRT, SIGSYS, SIGPIPE, SIGXFSZ};
constexpr std::array kAsynchronous = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,   SIGUSR1,
                                      SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM, SIGPROF};

Original<int(int, const Action*, Action*)> original_sigaction("sigaction");
Original<Handler(int, Handler)> original_signal("signal");
Original<Handler(int, Handler)> original_sysv_signal("__sysv_signal");
Original<Handler(int, Handler)> original_sigset("sigset");

// The program's handlers that we wrap.
struct Wrapped {
  std::atomic<void*> function;
  std::atomic<int> flags;
};
std::array<Wrapped, NSIG> wrapped;

// Without it, no handler can run after a stack overflow.
alignas(16) std::array<char, std::size_t{256} << 10> alternate_stack;

__attribute__((constructor)) void find_originals() {
  original_sigaction.get();
  original_signal.get();
  original_sysv_signal.get();
  original_sigset.get();
}

template <class Signals>
bool is_among(const Signals& signals, int signal) {
  return std::find(signals.begin(), signals.end(), signal) != signals.end();
}

void install_handler(int signal);

void on_fatal_signal(int signal, siginfo_t* details, void* context) {
  const int error = errno;
  // A handler that bypassed our sigaction may chain to us as the previous handler. It would not
  // have run the default action, but after a fault there is no other way to continue.
  Action current{};
  original_sigaction.get()(signal, nullptr, &current);
  const bool chained = current.sa_sigaction != on_fatal_signal && current.sa_handler != SIG_DFL;
  const bool may_wait = is_among(kAsynchronous, signal);
  if (chained && may_wait) return;

  const trace::ExitHooks* injector = hooks();
  if (injector == nullptr || injector->finish_before_signal(signal, may_wait)) {
    // It is blocked until we return, so a core file shows the place and cause of the first one.
    const Action fatal{};
    original_sigaction.get()(signal, &fatal, nullptr);
    if (chained ||
        syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, details) != 0) {
      raise(signal);
    }
    // sigsuspend and ppoll unblock a signal that is blocked again as they return.
    if (!chained) sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, signal);
  }
  errno = error;
}

void run_wrapped(int signal, siginfo_t* details, void* context) {
  const Wrapped& own = wrapped[static_cast<std::size_t>(signal)];
  void* const function = own.function;
  const int flags = own.flags;
  install_handler(signal);
  if ((flags & SA_SIGINFO) != 0) {
    reinterpret_cast<void (*)(int, siginfo_t*, void*)>(function)(signal, details, context);
  } else {
    reinterpret_cast<Handler>(function)(signal);
  }
  // If abort() raised it, the C library now ends the process by itself.
  if (const trace::ExitHooks* injector = hooks(); injector != nullptr && signal == SIGABRT) {
    const int error = errno;
    injector->catch_up();
    injector->resume_unless_ended();
    errno = error;
  }
}

// Replaces the current action with ours, if it is the default or needs wrapping.
void install_handler(int signal) {
  if (!is_among(kSynchronous, signal) && !is_among(kAsynchronous, signal)) return;
  Action action{};
  if (hooks() == nullptr || original_sigaction.get()(signal, nullptr, &action) != 0) return;
  const Handler seen = action.sa_handler;
  const bool one_shot = (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0;
  if (action.sa_handler == SIG_DFL) {
    action = {};
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigfillset(&action.sa_mask);
  } else if ((one_shot || signal == SIGABRT) && action.sa_handler != SIG_IGN &&
             action.sa_sigaction != on_fatal_signal && action.sa_sigaction != run_wrapped) {
    Wrapped& own = wrapped[static_cast<std::size_t>(signal)];
    own.function = reinterpret_cast<void*>(action.sa_handler);
    own.flags = action.sa_flags;
    action.sa_sigaction = run_wrapped;
    action.sa_flags |= SA_SIGINFO;
  } else {
    return;
  }
  // Another thread may have set a handler since we looked.
  Action replaced{};
  original_sigaction.get()(signal, &action, &replaced);
  if (replaced.sa_handler != seen) original_sigaction.get()(signal, &replaced, nullptr);
}

// Turns an action that we installed into the one that the program had set.
void hide_our_handler(int signal, Action& action) {
  if (action.sa_sigaction == on_fatal_signal) {
    action = {};
  } else if (action.sa_sigaction == run_wrapped) {
    const Wrapped& own = wrapped[static_cast<std::size_t>(signal)];
    action.sa_handler = reinterpret_cast<Handler>(own.function.load());
    action.sa_flags = own.flags;
  }
}

Handler set_handler(Original<Handler(int, Handler)>& original, int signal, Handler handler) {
  Action old{};
  old.sa_handler = original.get()(signal, handler);
  if (old.sa_handler == SIG_ERR) return SIG_ERR;
  hide_our_handler(signal, old);
  install_handler(signal);
  return old.sa_handler;
}

}  // namespace

void catch_signals() noexcept {
  // Process 1 of a PID namespace is not ended by a default action.
  if (getpid() == 1) return;
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = alternate_stack.data(), .ss_size = alternate_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (int signal = 1; signal < NSIG; ++signal) install_handler(signal);
}

}  // namespace gprof_lite::preload

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
using namespace gprof_lite::preload;

GPROF_LITE_EXPORT int sigaction(int signal, const Action* action, Action* old) noexcept {
  if (original_sigaction.get()(signal, action, old) != 0) return -1;
  if (old != nullptr) hide_our_handler(signal, *old);
  if (action != nullptr) install_handler(signal);
  return 0;
}

GPROF_LITE_EXPORT Handler signal(int signal, Handler handler) noexcept {
  return set_handler(original_signal, signal, handler);
}

// What signal() resolves to in strict ISO C.
GPROF_LITE_EXPORT Handler __sysv_signal(int signal, Handler handler) noexcept {
  return set_handler(original_sysv_signal, signal, handler);
}

GPROF_LITE_EXPORT Handler sysv_signal(int signal, Handler handler) noexcept {
  return set_handler(original_sysv_signal, signal, handler);
}

GPROF_LITE_EXPORT Handler bsd_signal(int signal, Handler handler) noexcept {
  return set_handler(original_signal, signal, handler);
}

GPROF_LITE_EXPORT Handler sigset(int signal, Handler handler) noexcept {
  return set_handler(original_sigset, signal, handler);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
