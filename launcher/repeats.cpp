#include "launcher/repeats.h"

#include <fmt/format.h>

#include "analysis/advice/format.h"
#include "analysis/steps/steps.h"
#include "trace/profile/reader.h"

namespace gprof_lite::launcher {
namespace {

// That of the slowest process, or 0 without steps. None if any of the run is missing.
std::optional<trace::Nanoseconds> step_time(const EndedProcesses& processes) {
  trace::Nanoseconds time = 0;
  for (const std::size_t number : processes.numbers()) {
    const EndedProcess process = processes.get(number);
    if (!process.report.complete() || !process.profile) return std::nullopt;
    try {
      time = std::max(
          time,
          analysis::steps::find_steps(*trace::open_profile(process.profile->path())).trimmed_mean);
    } catch (const trace::ProfileError&) {
      return std::nullopt;  // its report gives the reason
    }
  }
  return time;
}

}  // namespace

bool Repeats::goes_on(const EndedProcesses& processes, bool succeeded, Printer& printer) {
  if (wanted_ <= 1) return false;
  const std::size_t number = times_.size() + 1;
  const auto time = succeeded ? step_time(processes) : std::nullopt;
  if (time.value_or(0) != 0) {
    printer.say(std::nullopt, fmt::format("Run {} of {}: a step takes {}.", number, wanted_,
                                          analysis::advice::format_time(time.value_or(0))));
    if (number == wanted_) return false;
    times_.push_back(time.value_or(0));
    return true;
  }
  if (number < wanted_ || (succeeded && time)) {
    warning_ = {"repeats_stopped",
                fmt::format("Run {} of {} {}, so it is the last.", number, wanted_,
                            !succeeded ? "failed or was stopped"
                            : time     ? "has no steps to time"
                                       : "is incomplete"),
                false};
  }
  return false;
}

}  // namespace gprof_lite::launcher
