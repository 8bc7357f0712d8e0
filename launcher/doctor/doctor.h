// --doctor: is CUDA working, and can it be traced?
//
//   system, toolkit ─────────────┐
//   probe ───────────────────────┤
//   gprof-lite --json probe ─────┼─▶ Facts ─▶ checks ─▶ text or JSON
//   probe, asking for counters ──┘
//
// A broken driver can hang or crash its caller, so only probes call it: child processes of this
// same executable, each with a deadline.
#pragma once

#include "launcher/cli/options.h"

namespace gprof_lite::launcher::doctor {

// Returns 0 if tracing works, and 1 if not.
int run_checks(const Options& options);

}  // namespace gprof_lite::launcher::doctor
