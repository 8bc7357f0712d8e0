#include "launcher/collect/cut_off.h"

#include <fmt/format.h>

#include <csignal>

namespace gprof_lite::launcher {

std::string cause_of(const CutOff& facts) {
  if (facts.held_back > 0) {
    return fmt::format(
        "at least {} records did not fit in its queue, which was smaller than --queue-size asks "
        "for. Raise the limits on file size and memory (ulimit -f and -v)",
        facts.held_back);
  }
  if (facts.timed_out) return "--timeout ended it before it had flushed them";
  if (facts.exit && facts.exit->signal == SIGKILL) {
    return fmt::format(
        "SIGKILL ended it, which no process can catch. Find out who sent that: a scheduler at a "
        "time limit, or the kernel when memory ran out{}",
        facts.had_preload ? ""
                          : ". If it had called exec, they were lost then, since gprof-lite's "
                            "preload library was not loaded in it");
  }
  if (facts.was_flushing) return "it ended while they were being flushed";
  if (!facts.had_preload) {
    return "it ended without running its exit handlers, and gprof-lite's preload library was not "
           "loaded in it. Keep LD_PRELOAD as gprof-lite sets it, and leave out --preload off";
  }
  if (!facts.exit) {
    return "it ended with no chance to flush them, as on SIGKILL. Its exit status is known only to "
           "the process that started it";
  }
  if (facts.exit->signal != 0) {
    return fmt::format("signal {} ended it where no handler of gprof-lite's could run",
                       facts.exit->signal);
  }
  return "it left through a direct system call, which bypasses the C library's exit and exec";
}

}  // namespace gprof_lite::launcher
