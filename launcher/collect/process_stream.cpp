#include "launcher/collect/process_stream.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "trace/settings.h"

#include "analysis/counters/warnings.h"

namespace gprof_lite::launcher {

ProcessStream::ProcessStream(Descriptor socket, const Setup& setup)
    : socket_(std::move(socket)),
      setup_(setup),
      windows_([this](const trace::UnifiedMemory& event) { keep(event); }),
      namer_(setup.patterns, [this](const trace::ObjectName& name) { keep(name); }),
      statistics_(setup.folds_ranges) {}

void ProcessStream::read_some(std::span<std::byte> buffer) {
  const ssize_t size = read(socket_.get(), buffer.data(), buffer.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  try {
    if (size > 0) decoder_.feed(buffer.first(static_cast<std::size_t>(size)), *this);
  } catch (const trace::WireError& error) {
    bad_data_ = error.what();
  }
  if (size > 0 && profile_ && setup_.files->saves()) {
    profile_->write_ahead(static_cast<std::size_t>(size));
  }
  if (size <= 0 && caught_up_ != 0) keep(trace::ProcessEnd{caught_up_});
  if (size <= 0 || bad_data_ || statistics_.ended()) socket_.close();
}

void ProcessStream::send_command(trace::Command command) {
  if (command == trace::Command::finish) asked_to_finish_ = true;
  send(socket_.get(), &command, sizeof command, MSG_DONTWAIT | MSG_NOSIGNAL);
}

// The program may be hanging, so that one cannot wait for the report, where it would be of no use.
void ProcessStream::add_problem(const trace::Problem& problem) {
  if (problem.kind != trace::ProblemKind::slow_replay) return keep(problem);
  if (setup_.on_urgent)
    setup_.on_urgent(statistics_.pid(), analysis::counters::slow_replay(problem.text));
}

void ProcessStream::start_profile(std::uint32_t pid) {
  if (setup_.files == nullptr || statistics_.started()) return;
  write([&] {
    profile_ = setup_.files->start(pid);
    for (const std::string& name : early_names_) profile_->writer().add(trace::Name{name});
  });
}

void ProcessStream::finish(const trace::RunEnd& run, bool any_was_profiled) {
  using Kind = trace::ProblemKind;
  if (windows_.may_have_lost_events()) keep(trace::Problem{1, "", Kind::window_overrun});
  if (bad_data_) {
    keep(trace::Problem{1, *bad_data_, Kind::bad_data});
  } else if (!statistics_.ended()) {
    // While the program runs, a process has outlived nothing: it is only late.
    const Kind unfinished = run.exit_status() ? Kind::still_running : Kind::flush_timed_out;
    keep(trace::Problem{1, "", is_open() ? unfinished : Kind::cut_off});
  }
  if (!statistics_.profiled() && asked_to_finish_ && !run.exit_status()) {
    keep(trace::ProcessState{trace::StateKind::after_duration});
  } else if (!statistics_.profiled() && setup_.delayed) {
    keep(trace::ProcessState{trace::StateKind::within_delay});
  }
  if (any_was_profiled && !statistics_.profiled())
    keep(trace::ProcessState{trace::StateKind::bystander});
  keep(run);
  socket_.close();
  if (profile_) write([&] { profile_->writer().finish(); });
}

}  // namespace gprof_lite::launcher
