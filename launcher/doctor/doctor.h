// --doctor: is CUDA working, and can it be traced?
//
//   system, toolkit ─────────────┐
//   probe ───────────────────────┤
//   gprof-lite --json probe ─────┼─▶ Facts ─▶ checks ─▶ text or JSON
//   probe, asking for counters ──┘
//
// A broken driver can hang or crash whoever calls it, so only probes do: child processes of this
// same executable, each with a deadline.
#pragma once

#include <span>

#include "launcher/cli/options.h"

namespace gprof_lite::launcher::doctor {

// Throws Failure for a program, or for an option that means nothing to --doctor.
void check_options(const Options& options, std::span<const OptionSpec* const> given);

// Returns 0 if tracing works, and 1 if not.
int examine(const Options& options);

}  // namespace gprof_lite::launcher::doctor
