#include "analysis/warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "analysis/advice/format.h"
#include "analysis/attribution/limits.h"
#include "analysis/counters/warnings.h"
#include "base/text.h"
#include "trace/settings.h"

namespace gprof_lite::analysis::warnings {
namespace {

std::string times(std::uint64_t count) {
  return count > 1 ? fmt::format(" ({} times)", count) : "";
}

// What the limit is, as a clause after "which", and how to stay below it.
std::string describe(attribution::Limit limit) {
  using namespace attribution;
  constexpr std::string_view kListAll = "or use --print-api-trace, which lists every range";
  constexpr std::string_view kSynchronise = "Synchronise more often";
  switch (limit) {
    case Limit::ranges:
      return fmt::format("holds {} distinct ranges. Reuse names, {}", kMaxRanges, kListAll);
    case Limit::range_names:
      return fmt::format("holds {} MB of range names. Reuse or shorten names, {}",
                         kMaxRangeNameBytes >> 20, kListAll);
    case Limit::statistics:
      return fmt::format(
          "holds {} MB of statistics for ranges. Reuse names, or profile a shorter window",
          kMaxStatisticsBytes >> 20);
    case Limit::open_on_thread:
      return fmt::format("follows {} open ranges on a thread. End the ranges that you start",
                         kMaxOpenOnThread);
    case Limit::open:
      return fmt::format("follows {} open ranges in all. End the ranges that you start", kMaxOpen);
    case Limit::kernel_launches:
      return fmt::format("holds {} MB of launches that wait for their kernel. {}",
                         kMaxKernelLaunchBytes >> 20, kSynchronise);
    case Limit::copies_and_graphs:
      return fmt::format("holds the latest {} MB of copy calls and graph launches. {}",
                         kMaxCopyAndGraphBytes >> 20, kSynchronise);
    case Limit::other_calls:
      return fmt::format("holds the latest {} MB of calls that seldom queue GPU work. {}",
                         kMaxOtherCallBytes >> 20, kSynchronise);
    case Limit::early_work:
      break;
  }
  return fmt::format(
      "holds {} GPU operations that came before their calls. Save the run with -o, and import it",
      kMaxEarlyWork);
}

}  // namespace

Warning no_driver() {
  return {"no_driver",
          "No profile: this machine has no NVIDIA driver (libcuda.so.1). Install it, or give the "
          "container a GPU."};
}

Warning no_gpu() {
  return {"no_gpu",
          "No profile: the NVIDIA driver found no usable GPU. Check nvidia-smi and "
          "CUDA_VISIBLE_DEVICES."};
}

Warning no_samples(std::string_view option) {
  return {
      "no_samples",
      fmt::format("The profile was saved without {}. Give that when running the program.", option),
      false};
}

Warning cuda_never_started() {
  return {"cuda_never_started",
          "No profile: the program never started CUDA, or did so without CUDA_INJECTION64_PATH in "
          "its environment. Check that it uses the GPU, and see gprof-lite --doctor."};
}

Warning cuda_started_too_late() {
  return {"cuda_never_started",
          "No profile: the program had not started CUDA when the time given with --duration was "
          "up. Lengthen --delay or --duration."};
}

Warning no_job_connected() {
  return {"cuda_never_started",
          "No profile: no process started CUDA with this run's variables. Start the job after "
          "gprof-lite has printed them. A container must also mount the files that they name."};
}

Warning timed_out() {
  return {"timed_out", "Stopped the program, as the time given with --timeout was up.", false};
}

Warning profiling_never_started() {
  return {"profiling_never_started",
          "Nothing was profiled: --profile-from-start is off and the process never called "
          "cudaProfilerStart or cuProfilerStart. Call one, or drop the option."};
}

Warning within_delay() {
  return {"profiling_never_started",
          "Nothing was profiled: the time given with --delay outlasted the run. Shorten the "
          "delay, which counts from gprof-lite's start."};
}

Warning after_duration() {
  return {"profiling_never_started",
          "Nothing was profiled: the time given with --duration was up before this process "
          "began to trace. Lengthen --delay or --duration."};
}

void excuse_bystander(std::vector<Warning>& warnings) {
  for (Warning& warning : warnings) {
    if (warning.code == no_gpu().code || warning.code == profiling_never_started().code)
      warning.makes_incomplete = false;
  }
}

Warning for_problem(trace::ProblemKind kind, std::string_view detail, std::uint64_t count) {
  switch (kind) {
    case trace::ProblemKind::cupti_missing:
      return {"cupti_missing",
              fmt::format("No profile: cannot load CUPTI ({}). gprof-lite --doctor says how to "
                          "install it; or set GPROF_LITE_CUPTI to the path of libcupti.so.",
                          detail)};
    case trace::ProblemKind::cupti_failed:
      return {
          "cupti_failed",
          fmt::format("CUPTI could not trace this process: {}. See gprof-lite --doctor.", detail)};
    case trace::ProblemKind::unified_memory_unavailable:
      return {"unified_memory_unavailable",
              fmt::format("The process uses managed memory, but its transfers and faults cannot be "
                          "traced on this machine ({}).",
                          detail)};
    case trace::ProblemKind::records_dropped:
      return {"records_dropped",
              fmt::format("Dropped {} records because {}. Counts and totals are lower bounds. "
                          "Leave gprof-lite a core, or profile a shorter window.",
                          count, detail)};
    case trace::ProblemKind::cut_off:
      return {"cut_off",
              fmt::format("The process did not send its last records, so its last work may be "
                          "missing{}{}.",
                          detail.empty() ? "" : ": ", detail)};
    case trace::ProblemKind::still_running:
      return {"still_running",
              "The process outlived the program, so the report has only its work up to then. Have "
              "the program wait for it."};
    case trace::ProblemKind::bad_data:
      return bad_data(detail);
    case trace::ProblemKind::window_overrun:
      return {
          "window_overrun",
          "GPU work ran on after cudaProfilerStop, and some of its unified memory events may be "
          "missing. Synchronise before stopping."};
    case trace::ProblemKind::damaged_profile:
      return {"damaged_profile",
              fmt::format("The profile is damaged: {}{}.", detail, times(count))};
    case trace::ProblemKind::not_shown:
      return {"not_shown", fmt::format("Not all of the profile is shown: {}.", detail), false};
    case trace::ProblemKind::unfinished_profile:
      return {"unfinished_profile",
              "The profile is incomplete: gprof-lite was killed while it wrote the file, so the "
              "end of the run is missing. Counts and totals are lower bounds."};
    case trace::ProblemKind::cupti_mismatch:
      return {"cupti_mismatch",
              fmt::format("No profile: {}. Install a CUPTI that suits the driver and the GPU, or "
                          "set GPROF_LITE_CUPTI to its path; gprof-lite --doctor says which.",
                          detail)};
    case trace::ProblemKind::profiler_conflict:
      return {"profiler_conflict",
              fmt::format("Another user of CUPTI in the process, such as torch.profiler or "
                          "jax.profiler, {}. Switch that profiler off.",
                          detail)};
    case trace::ProblemKind::no_gpu_records:
      return {
          "no_gpu_records",
          fmt::format("CUPTI recorded no GPU work, though launches succeeded ({} of them). "
                      "Switch off any profiler inside the program, and try gprof-lite --doctor.",
                      count)};
    case trace::ProblemKind::kernels_missing:
      return {"kernels_missing",
              fmt::format("CUPTI recorded no kernel for {} of the launches that succeeded, so GPU "
                          "counts and totals are lower bounds. Switch off any profiler inside the "
                          "program.",
                          count)};
    case trace::ProblemKind::graph_lower_bound:
      return {"graph_lower_bound",
              fmt::format("GPU counts and totals are lower bounds: {}.", detail)};
    case trace::ProblemKind::graph_times_uncertain:
      return {"graph_times_uncertain",
              fmt::format("The work in a CUDA graph's last traced launch may have times that are "
                          "far too long. Launching the graph again after profiling has stopped "
                          "overwrites them, and {}. Synchronise before cudaProfilerStop, or "
                          "profile with --delay and --duration.",
                          detail)};
    case trace::ProblemKind::bursts_blocked:
      return {"bursts_blocked",
              fmt::format(
                  "Part or all of {} was lost, as tracing cannot be switched while another "
                  "thread is in a CUDA call, such as a copy that waits for the GPU. The estimates "
                  "take that time to be like the rest.",
                  counted(count, "burst")),
              false};
    case trace::ProblemKind::first_launches_skipped:
      return {"first_launches_skipped",
              fmt::format("The first launch of {} was not traced, as that can crash the program "
                          "before CUPTI 13.2. Estimates are too low for graphs that are launched "
                          "only a few times. GPROF_LITE_CUPTI can name a newer CUPTI.",
                          counted(count, "CUDA graph")),
              false};
    case trace::ProblemKind::conditions_overcounted:
      return {
          "conditions_overcounted",
          fmt::format("The estimates of work inside conditional graph nodes are too high. After "
                      "{}, another thread's long CUDA call kept tracing on, and that work "
                      "cannot be told from a burst's. Leave out --continuous.",
                      counted(count, "burst"))};
    case trace::ProblemKind::slow_replay:
      return counters::slow_replay(detail, count);
    case trace::ProblemKind::large_replay:
      return counters::large_replay(count);
    case trace::ProblemKind::child_kernels:
      return {
          "child_kernels",
          fmt::format("The kernel {} can launch kernels itself, and CUPTI traces none of those. "
                      "They are in no table, and their time counts as idle. To time them, put "
                      "an NVTX range around the launch and the wait for it.",
                      advice::short_kernel_name(detail))};
    case trace::ProblemKind::kernel_names_uncertain:
      return {"kernel_names_uncertain",
              fmt::format("{} {} may have the name of a kernel whose module was "
                          "unloaded. CUPTI names them correctly from version 13.4 Update 1.",
                          counted(count, "kernel"), detail.empty() ? "in CUDA graphs" : detail)};
    case trace::ProblemKind::clock_stepped:
      return {"clock_stepped",
              fmt::format("The system's clock was stepped by {} during the run, so the times of "
                          "the calls, ranges and GPU work around that moment are wrong by up to as "
                          "much. Profile again.",
                          advice::format_time(count))};
    case trace::ProblemKind::proton_loaded:
      return {"proton_conflict",
              fmt::format("The program loaded Triton's Proton, and CUPTI serves one profiler at a "
                          "time. {} Run without gprof-lite for Proton's profile.",
                          detail == "1" ? "Proton was switched off with TRITON_PROTON_DISABLE=1."
                                        : "Unless TRITON_PROTON_DISABLE is 1, proton.start() fails "
                                          "in cuptiSubscribe with error 39."),
              false};
    case trace::ProblemKind::unknown_interpreter:
      return {"unknown_interpreter",
              fmt::format("Stacks have no Python lines, only native frames: gprof-lite does not "
                          "know the frames of {}. It reads the standard builds of CPython 3.9 to "
                          "3.14.",
                          detail),
              false};
    case trace::ProblemKind::sampling_limited:
      return {"sampling_limited",
              fmt::format("Samples of the host's stacks are incomplete: {}. Idle time that no "
                          "sample explains is charged to the line that queued the next GPU work.",
                          detail),
              false};
    case trace::ProblemKind::stacks_limited:
      return {"stacks_limited", fmt::format("Some call stacks are incomplete: {}.", detail), false};
    case trace::ProblemKind::memory_limited:
      return {"memory_limited", fmt::format("The memory figures are not exact: {}.", detail)};
    case trace::ProblemKind::threads_before_cupy:
      return {"memory_note",
              "Other Python threads were running when CuPy's pool was first followed. If they use "
              "it, their arrays are missing from the memory figures, or count as cached.",
              false};
    case trace::ProblemKind::gpu_sampling_denied:
      return counters::sampling_denied(detail);
    case trace::ProblemKind::gpu_sampling_failed:
      return {"gpu_sampling_failed", fmt::format("{}. See gprof-lite --doctor.", detail)};
    case trace::ProblemKind::gpu_samples_lost:
      return {"gpu_samples_lost", fmt::format("Some samples of the GPU were lost: {}.", detail)};
    case trace::ProblemKind::lines_limited:
      return {"lines_limited", fmt::format("Some kernels lack their source lines: {}.", detail),
              false};
    case trace::ProblemKind::sensors_unavailable:
      return {"sensors_unavailable",
              fmt::format("--system-profiling has no readings: {}.", detail)};
    case trace::ProblemKind::topology_unavailable:
      return {"topology_unavailable", fmt::format("The topology is not all known: {}.", detail),
              false};
    case trace::ProblemKind::flush_timed_out:
      break;
  }
  if (!detail.empty())
    return {"flush_timed_out", fmt::format("The last GPU work may be missing: {}.", detail)};
  return {"flush_timed_out",
          "CUPTI did not flush its last records in time, so the last GPU work may be missing. "
          "Synchronise before the program ends."};
}

Warning untimed(std::uint64_t count) {
  return {"untimed",
          fmt::format("Left {} with no valid time out of the tables. Work that is still running "
                      "at exit, a kernel fault or a full GPU can cause this.",
                      counted(count, "operation"))};
}

Warning untimed_directives(std::uint64_t count) {
  return {"untimed", fmt::format("Left {} with no valid time out of the OpenACC and OpenMP rows.",
                                 counted(count, "event"))};
}

Warning no_openacc() {
  return {"no_directives",
          "No OpenACC events were recorded. They need --openacc-profiling on when the program is "
          "run, and a runtime that loads ACC_PROFLIB.",
          false};
}

Warning no_openmp() {
  return {"no_directives",
          "No OpenMP events were recorded. They need --openmp-profiling on when the program is "
          "run, and a runtime with OMPT: LLVM's libomp has it, and GCC's libgomp does not.",
          false};
}

Warning muted(const std::set<std::string>& functions) {
  return {"muted",
          fmt::format("To keep the overhead low, the rows of these getters count only their first "
                      "{} calls: {}.",
                      trace::kCallsBeforeMuting, fmt::join(functions, ", ")),
          false};
}

Warning bad_data(std::string_view what) {
  return {"bad_data", fmt::format("Stopped reading from a process that sent {}.", what)};
}

Warning process_not_read(int pid, std::string_view error) {
  return {"process_not_read",
          fmt::format("Process {} is missing, since gprof-lite could not read its records ({}). "
                      "Check the limits on memory, open files and file size (ulimit -a).",
                      pid, error)};
}

Warning process_of_other_user(int pid, unsigned user) {
  return {"process_unreachable",
          fmt::format("Process {} is missing: it started CUDA as user {}, who may not use "
                      "gprof-lite's socket. Start gprof-lite as that user, inside the wrapper that "
                      "changes it.",
                      pid, user)};
}

Warning process_without_socket(int pid) {
  return {"process_unreachable",
          fmt::format("Process {} is missing: it started CUDA and could not see gprof-lite's "
                      "socket, as with a private /tmp. Set TMPDIR to a folder that it shares, or "
                      "start gprof-lite inside its sandbox.",
                      pid)};
}

Warning socket_removed(std::string_view path) {
  return {"socket_removed",
          fmt::format("Something removed {}, so processes that started CUDA after that are "
                      "missing. Set TMPDIR to a folder that is not cleaned during the run.",
                      path)};
}

Warning left_running(const std::vector<std::string>& processes) {
  constexpr std::size_t kMaxNamed = 3;
  const std::span named = std::span(processes).first(std::min(processes.size(), kMaxNamed));
  const std::size_t more = processes.size() - named.size();
  return {"left_running",
          fmt::format("The program left {}{} running. What they do with CUDA from now on is not "
                      "profiled; to include it, have the program wait for them.",
                      fmt::join(named, ", "), more > 0 ? fmt::format(" and {} more", more) : ""),
          false};
}

Warning no_gpu_work(const std::vector<std::uint32_t>& pids) {
  constexpr std::size_t kMaxNamed = 8;
  return {"no_gpu_work",
          fmt::format("Left out {} that started CUDA and did no GPU work: {}{}.",
                      counted(pids.size(), "process", "processes"),
                      fmt::join(std::span(pids).first(std::min(pids.size(), kMaxNamed)), ", "),
                      pids.size() > kMaxNamed ? " and more" : ""),
          false};
}

Warning unpaired_ranges(std::uint64_t count) {
  return {kUnpairedRanges,
          fmt::format(
              "NVTX starts without an end, or ends without a start, are in no table: {} of them.",
              count),
          false};
}

Warning range_limit(attribution::Limit limit, std::uint64_t ranges, std::string_view holder) {
  return {"range_limit", fmt::format("Left {} out of the {}, which {}.",
                                     counted(ranges, "NVTX range"), holder, describe(limit))};
}

Warning range_work_lost(attribution::Limit limit, std::uint64_t operations,
                        std::string_view holder) {
  return {
      "range_work_lost",
      fmt::format("The rows of NVTX ranges are lower bounds: they lack {}{} in the {}, which {}.",
                  limit == attribution::Limit::statistics ? "" : "up to ",
                  counted(operations, "operation"), holder, describe(limit))};
}

Warning ranges_cut_short(std::uint64_t ranges) {
  return {"range_work_lost",
          fmt::format("The last work of {} may be missing from the summary, which {}.",
                      counted(ranges, "NVTX range"), describe(attribution::Limit::open_on_thread))};
}

Warning unknown_backward_caller(std::uint64_t operations) {
  return {"range_work_lost",
          fmt::format("The rows of NVTX ranges are lower bounds: they lack up to {} of PyTorch's "
                      "autograd thread, since it is unknown which thread called backward(). Call "
                      "it under torch.autograd.set_multithreading_enabled(False).",
                      counted(operations, "operation"))};
}

Warning unknown_graph_launch(std::uint64_t operations) {
  return {"range_work_lost",
          fmt::format("The rows of NVTX ranges are lower bounds: they lack up to {} that this "
                      "CUPTI ties to no launch, as in a graph's conditional nodes. Use CUPTI 13.5 "
                      "or later.",
                      counted(operations, "operation"))};
}

}  // namespace gprof_lite::analysis::warnings
