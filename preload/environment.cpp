#include "environment.h"

#include <spawn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "endings.h"

namespace gprof_lite::preload {
namespace {

constexpr const char* kMarks[] = {"GPROF_LITE_SOCKET=", "CUDA_INJECTION64_PATH="};
constexpr const char* kOurs[] = {
    "GPROF_LITE_", "CUDA_INJECTION64_PATH=", "NVTX_INJECTION64_PATH=", "TRITON_PROTON_DISABLE="};

// Copies, since a process that sets its title overwrites the originals.
std::array<char, std::size_t{64} << 10> saved_text;
std::size_t saved_bytes = 0;
std::array<char*, 32> saved;
std::size_t saved_count = 0;

void save(const char* start, const char* rest) {
  const std::size_t size = std::strlen(start) + std::strlen(rest) + 1;
  if (saved_count == saved.size() || size > saved_text.size() - saved_bytes) return;
  stpcpy(stpcpy(saved[saved_count++] = &saved_text[saved_bytes], start), rest);
  saved_bytes += size;
}

// `setting` is "NAME=" and perhaps a value.
bool has_variable(Strings environment, const char* setting) {
  const std::size_t length = std::strcspn(setting, "=") + 1;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::strncmp(*environment, setting, length) == 0) return true;
  }
  return false;
}

using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Strings, Strings);
Original<Spawn> original_spawn("posix_spawn");
Original<Spawn> original_spawnp("posix_spawnp");

__attribute__((constructor)) void save_our_variables() {
  original_spawn.get();
  original_spawnp.get();
  for (const char* mark : kMarks) {
    if (!has_variable(environ, mark)) return;
  }
  for (Strings entry = environ; *entry != nullptr; ++entry) {
    for (const char* prefix : kOurs) {
      if (std::strncmp(*entry, prefix, std::strlen(prefix)) == 0) save(*entry, "");
    }
  }
  // LD_PRELOAD cannot quote these characters.
  if (Dl_info self{}; dladdr(&saved_count, &self) != 0 && self.dli_fname[0] == '/' &&
                      std::strpbrk(self.dli_fname, " :$") == nullptr) {
    save("LD_PRELOAD=", self.dli_fname);
  }
}

int spawn(Original<Spawn>& original, Strings environment, auto... arguments) {
  Spawn* const function = original.get();
  if (function == nullptr) return ENOSYS;
  return with_our_variables(environment,
                            [&](Strings whole) { return function(arguments..., whole); });
}

}  // namespace

std::size_t room_for_our_variables(Strings environment) noexcept {
  if (saved_count == 0) return 0;
  for (const char* mark : kMarks) {
    if (has_variable(environment, mark)) return 0;
  }
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return count + saved_count + 1;
}

Strings add_our_variables(Strings environment, char** room) noexcept {
  char** next = room;
  for (Strings entry = environment; entry != nullptr && *entry != nullptr; ++entry)
    *next++ = *entry;
  for (std::size_t index = 0; index < saved_count; ++index) {
    if (!has_variable(environment, saved[index])) *next++ = saved[index];
  }
  *next = nullptr;
  return room;
}

}  // namespace gprof_lite::preload

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
using namespace gprof_lite::preload;

GPROF_LITE_EXPORT int posix_spawn(pid_t* pid, const char* path,
                                  const posix_spawn_file_actions_t* actions,
                                  const posix_spawnattr_t* attributes, Strings argv, Strings envp) {
  return spawn(original_spawn, envp, pid, path, actions, attributes, argv);
}

GPROF_LITE_EXPORT int posix_spawnp(pid_t* pid, const char* file,
                                   const posix_spawn_file_actions_t* actions,
                                   const posix_spawnattr_t* attributes, Strings argv,
                                   Strings envp) {
  return spawn(original_spawnp, envp, pid, file, actions, attributes, argv);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
