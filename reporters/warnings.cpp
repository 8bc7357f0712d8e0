#include "reporters/warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trace/settings.h"

namespace gprof_lite::reporters::warnings {

Warning no_driver() {
  return {"no_driver", "No profile: this machine has no NVIDIA driver (libcuda.so.1)."};
}

Warning no_gpu() {
  return {"no_gpu",
          "No profile: the NVIDIA driver found no usable GPU. Check nvidia-smi and "
          "CUDA_VISIBLE_DEVICES."};
}

Warning cuda_never_started() {
  return {"cuda_never_started",
          "No profile: the program never started CUDA, or did so without CUDA_INJECTION64_PATH in "
          "its environment."};
}

Warning profiling_never_started() {
  return {"profiling_never_started",
          "Nothing was profiled: --profile-from-start is off and the process never called "
          "cudaProfilerStart or cuProfilerStart."};
}

Warning for_problem(trace::ProblemKind kind, std::string_view detail, std::uint64_t count) {
  switch (kind) {
    case trace::ProblemKind::cupti_missing:
      return {"cupti_missing",
              fmt::format("No profile: cannot load CUPTI ({}). Install it, or set GPROF_LITE_CUPTI "
                          "to the path of libcupti.so.",
                          detail)};
    case trace::ProblemKind::cupti_failed:
      return {"cupti_failed", fmt::format("CUPTI could not trace this process: {}.", detail)};
    case trace::ProblemKind::unified_memory_unavailable:
      return {"unified_memory_unavailable",
              fmt::format("The process uses managed memory, but its transfers and faults cannot be "
                          "traced on this machine ({}).",
                          detail)};
    case trace::ProblemKind::records_dropped:
      return {"records_dropped",
              fmt::format("Dropped {} records because {}. Counts and totals are lower bounds.",
                          count, detail)};
    case trace::ProblemKind::flush_timed_out:
      break;
  }
  return {"flush_timed_out",
          "CUPTI did not hand over its last records in time, so the last GPU work may be missing."};
}

Warning untimed(std::uint64_t count) {
  return {"untimed",
          fmt::format("Left {} {} with no valid time out of the tables. Work that is still running "
                      "at exit, a kernel fault or a full GPU can cause this.",
                      count, count == 1 ? "operation" : "operations")};
}

Warning muted(const std::set<std::string>& functions) {
  return {"muted",
          fmt::format("Muted to save time, so their rows are lower bounds: {}. A getter is traced "
                      "for its first {} calls; --profile-api-trace all traces every one.",
                      fmt::join(functions, ", "), trace::kCallsBeforeMuting),
          false};
}

Warning window_overrun() {
  return {"window_overrun",
          "GPU work ran on after cudaProfilerStop, and some of its unified memory events may be "
          "missing. Synchronise before stopping."};
}

Warning cut_off() {
  return {"cut_off",
          "The process ended without handing over its last records (by a signal, _exit or exec), "
          "so its last work may be missing."};
}

Warning still_running() {
  return {"still_running",
          "The process outlived the program, so the report has only its work up to then."};
}

Warning bad_data(std::string_view what) {
  return {"bad_data", fmt::format("Stopped reading from a process that sent {}.", what)};
}

}  // namespace gprof_lite::reporters::warnings
