#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "launcher/process/child.h"

namespace gprof_lite::launcher {

// What is known of a process that ended without sending its last records.
struct CutOff {
  bool had_preload = false;
  bool was_flushing = false;
  bool timed_out = false;        // --timeout asked it to flush
  std::uint64_t held_back = 0;   // events, by a full queue
  std::optional<ExitInfo> exit;  // known only for the program itself
};

// As a clause for the `cut_off` warning.
std::string cause_of(const CutOff& facts);

}  // namespace gprof_lite::launcher
