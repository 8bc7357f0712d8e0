#include "launcher/collect/process_stream.h"

#include "analysis/warnings.h"

namespace gprof_lite::launcher {

ProcessStream::ProcessStream(const Setup& setup)
    : setup_(setup),
      windows_([this](const trace::UnifiedMemory& event) { record(event); }),
      namer_(setup.patterns, [this](const trace::ObjectName& name) { record(name); }),
      statistics_(setup.request),
      is_plain_(!setup.takes_stacks && !setup.finds_kernel_lines) {
  if (setup.monitor != nullptr)
    monitor_ = std::make_unique<ProcessMonitor>(*setup.monitor, statistics_);
  if (setup.takes_stacks) resolver_ = std::make_unique<stacks::Resolver>(resolved_, names_);
  if (setup.finds_kernel_lines)
    lines_ = std::make_unique<kernel_lines::LineResolver>(resolved_, names_);
}

void ProcessStream::feed(trace::Bytes bytes) { decoder_.feed(bytes, *this); }

void ProcessStream::keep_profile_safe(std::size_t event_bytes) {
  if (profile_) try_write([&] { profile_->keep_safe(event_bytes); });
}

analysis::Warning ProcessStream::why_never_started() const {
  return analysis::warnings::bad_data(bad_data_.value_or("nothing"));
}

// These two are reported at once: the program may seem to hang, and the report may never come.
void ProcessStream::add_problem(const trace::Problem& problem) {
  using Kind = trace::ProblemKind;
  if (problem.kind != Kind::slow_replay && problem.kind != Kind::large_replay)
    return record(problem);
  if (setup_.on_urgent_warning) {
    setup_.on_urgent_warning(statistics_.pid(), analysis::warnings::for_problem(
                                                    problem.kind, problem.text, problem.count));
  }
}

void ProcessStream::start(const trace::ProcessStart& start) {
  if (statistics_.started()) return record(start);
  if (setup_.files != nullptr) {
    try_write([&] {
      profile_ = setup_.files->start(start.pid, setup_.takes_stacks);
      for (const std::string& name : early_names_) profile_->writer().add(trace::Name{name});
    });
  }
  record(start);
  record(trace::RunEnd{setup_.origin, trace::RunEnd::kStillRunning, 0});
}

void ProcessStream::end(const std::optional<trace::Problem>& why_unfinished, bool duration_is_up) {
  using Kind = trace::ProblemKind;
  if (lacks_end() && !why_unfinished) record(trace::ProcessEnd{caught_up_});
  if (windows_.may_have_lost_events()) record(trace::Problem{1, "", Kind::window_overrun});
  if (bad_data_) record(trace::Problem{1, *bad_data_, Kind::bad_data});
  if (why_unfinished) record(*why_unfinished);
  if (!statistics_.profiled() && duration_is_up) {
    record(trace::ProcessState{trace::StateKind::after_duration});
  } else if (!statistics_.profiled() && setup_.delayed) {
    record(trace::ProcessState{trace::StateKind::within_delay});
  }
}

void ProcessStream::finish_profile() {
  if (monitor_) monitor_->finish();
  if (!statistics_.traced()) profile_.reset();
  if (profile_) try_write([&] { profile_->finish(); });
}

}  // namespace gprof_lite::launcher
