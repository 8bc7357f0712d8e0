// A program that is started with an environment of its own, as by `env -i`, would go unprofiled
// with no word of it. So it gets the profiler's variables too.
#pragma once

#include <alloca.h>

#include <cstddef>

namespace gprof_lite::preload {

using Strings = char* const*;

// The pointers that add_our_variables() needs room for. 0 if the environment has one of ours:
// whoever removed only the others meant to.
std::size_t room_for_our_variables(Strings environment) noexcept;
Strings add_our_variables(Strings environment, char** room) noexcept;

// Calls start(environment). The new list goes on the stack, as nothing may be allocated after
// vfork.
int with_our_variables(Strings environment, const auto& start) {
  const std::size_t room = room_for_our_variables(environment);
  if (room == 0) return start(environment);
  return start(add_our_variables(environment, static_cast<char**>(alloca(room * sizeof(char*)))));
}

}  // namespace gprof_lite::preload
