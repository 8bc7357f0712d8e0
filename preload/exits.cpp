// _exit, quick_exit and the exec family. The C library's own functions call each other directly, so
// every one of them must be interposed here.

#include <alloca.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "endings.h"
#include "environment.h"

namespace gprof_lite::preload {
namespace {

Original<void(int)> original_exit("_exit");
Original<int(const char*, Strings, Strings)> original_execve("execve");
Original<int(const char*, Strings, Strings)> original_execvpe("execvpe");
Original<int(int, Strings, Strings)> original_fexecve("fexecve");
Original<int(int, const char*, Strings, Strings, int)> original_execveat("execveat");

__attribute__((constructor)) void find_originals() {
  original_exit.get();
  original_execve.get();
  original_execvpe.get();
  original_fexecve.get();
  original_execveat.get();
  dlerror();  // an older C library lacks the last, and the program must not find that error
}

void finish() {
  if (const trace::ExitHooks* injector = hooks()) injector->finish();
}

// The first to be registered runs last, after any of the program's that use the GPU.
__attribute__((constructor)) void hook_quick_exit() { std::at_quick_exit(finish); }

[[noreturn]] void finish_and_exit(int status) {
  finish();
  original_exit.get()(status);
  __builtin_unreachable();
}

// `path` is null unless it alone names the file.
template <class Function, class... Arguments>
int replace_process(const char* path, Original<Function>& original, Arguments... arguments) {
  Function* const exec = original.get();
  if (exec == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  const trace::ExitHooks* injector = hooks();
  // Do not flush for an exec that is sure to fail: Python searches PATH by trying each directory.
  if (injector == nullptr || (path != nullptr && faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0 &&
                              (errno == ENOENT || errno == ENOTDIR || errno == EACCES))) {
    return exec(arguments...);
  }
  injector->catch_up();
  const int result = exec(arguments...);
  const int error = errno;
  injector->resume();
  errno = error;
  return result;
}

int exec_path(const char* path, Strings argv, Strings envp) {
  return with_our_variables(envp, [&](Strings whole) {
    return replace_process(path, original_execve, path, argv, whole);
  });
}

int exec_search(const char* file, Strings argv, Strings envp) {
  const char* path = std::strchr(file, '/') != nullptr ? file : nullptr;
  return with_our_variables(envp, [&](Strings whole) {
    return replace_process(path, original_execvpe, file, argv, whole);
  });
}

// The arguments go on the stack, as nothing may be allocated after vfork.
int exec_list(int (*exec)(const char*, Strings, Strings), const char* file, const char* first,
              std::va_list rest, bool has_envp) {
  std::size_t count = 1;  // with the null at the end
  std::va_list counted;
  va_copy(counted, rest);
  for (const char* argument = first; argument != nullptr; argument = va_arg(counted, const char*))
    ++count;
  va_end(counted);

  auto** argv = static_cast<char**>(alloca(count * sizeof(char*)));
  argv[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) argv[index] = va_arg(rest, char*);
  return exec(file, argv, has_envp ? va_arg(rest, Strings) : environ);
}

}  // namespace
}  // namespace gprof_lite::preload

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
using namespace gprof_lite::preload;

GPROF_LITE_EXPORT void _exit(int status) { finish_and_exit(status); }
GPROF_LITE_EXPORT void _Exit(int status) noexcept { finish_and_exit(status); }

GPROF_LITE_EXPORT int execve(const char* path, Strings argv, Strings envp) noexcept {
  return exec_path(path, argv, envp);
}

GPROF_LITE_EXPORT int execv(const char* path, Strings argv) noexcept {
  return exec_path(path, argv, environ);
}

GPROF_LITE_EXPORT int execvpe(const char* file, Strings argv, Strings envp) noexcept {
  return exec_search(file, argv, envp);
}

GPROF_LITE_EXPORT int execvp(const char* file, Strings argv) noexcept {
  return exec_search(file, argv, environ);
}

GPROF_LITE_EXPORT int fexecve(int file, Strings argv, Strings envp) noexcept {
  return with_our_variables(envp, [&](Strings whole) {
    return replace_process(nullptr, original_fexecve, file, argv, whole);
  });
}

GPROF_LITE_EXPORT int execveat(int directory, const char* path, Strings argv, Strings envp,
                               int flags) noexcept {
  return with_our_variables(envp, [&](Strings whole) {
    return replace_process(nullptr, original_execveat, directory, path, argv, whole, flags);
  });
}

GPROF_LITE_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_path, path, first, rest, false);
  va_end(rest);
  return result;
}

GPROF_LITE_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_path, path, first, rest, true);
  va_end(rest);
  return result;
}

GPROF_LITE_EXPORT int execlp(const char* file, const char* first, ...) noexcept {
  std::va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_search, file, first, rest, false);
  va_end(rest);
  return result;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
