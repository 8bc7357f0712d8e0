#include "injector/process_info.h"

#include <unistd.h>

#include <algorithm>
#include <string>

#include "base/clock.h"
#include "base/proc_file.h"
#include "trace/identity.h"

namespace gprof_lite::injector {
namespace {

std::string command_line() {
  std::string words = read_proc_file("/proc/self/cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

}  // namespace

trace::ProcessStart describe_process(Outbox& outbox) {
  return {.time = wall_clock(),
          .pid = static_cast<std::uint32_t>(getpid()),
          .rank = trace::own_rank(),
          .host = outbox.intern(trace::host_name()),
          .command = outbox.intern(command_line())};
}

}  // namespace gprof_lite::injector
