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
      windows_([this](const trace::UnifiedMemory& event) { record(event); }),
      namer_(setup.patterns, [this](const trace::ObjectName& name) { record(name); }),
      statistics_(setup.request) {}

void ProcessStream::read_some(std::span<std::byte> buffer) {
  const ssize_t size = read(socket_.get(), buffer.data(), buffer.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  try {
    if (size > 0) decoder_.feed(buffer.first(static_cast<std::size_t>(size)), *this);
  } catch (const trace::WireError& error) {
    bad_data_ = error.what();
  }
  if (size > 0 && profile_ && setup_.files->saves()) {
    profile_->start_writeback(static_cast<std::size_t>(size));
  }
  if (size <= 0 && caught_up_ != 0) record(trace::ProcessEnd{caught_up_});
  if (size <= 0 || bad_data_ || statistics_.ended()) socket_.close();
}

void ProcessStream::send_command(trace::Command command) {
  if (command == trace::Command::finish) asked_to_finish_ = true;
  send(socket_.get(), &command, sizeof command, MSG_DONTWAIT | MSG_NOSIGNAL);
}

// A slow replay is reported at once: the program may be hanging, and the report may never come.
void ProcessStream::add_problem(const trace::Problem& problem) {
  if (problem.kind != trace::ProblemKind::slow_replay) return record(problem);
  if (setup_.on_urgent_warning)
    setup_.on_urgent_warning(statistics_.pid(), analysis::counters::slow_replay(problem.text));
}

void ProcessStream::start_profile(std::uint32_t pid) {
  if (setup_.files == nullptr || statistics_.started()) return;
  try_write([&] {
    profile_ = setup_.files->start(pid);
    for (const std::string& name : early_names_) profile_->writer().add(trace::Name{name});
  });
}

void ProcessStream::finish(const trace::RunEnd& run, bool any_was_profiled) {
  using Kind = trace::ProblemKind;
  if (windows_.may_have_lost_events()) record(trace::Problem{1, "", Kind::window_overrun});
  if (bad_data_) {
    record(trace::Problem{1, *bad_data_, Kind::bad_data});
  } else if (!statistics_.ended()) {
    // If the program is still running, this process has not outlived it: its flush is only late.
    const Kind unfinished = run.exit_status() ? Kind::still_running : Kind::flush_timed_out;
    record(trace::Problem{1, "", is_open() ? unfinished : Kind::cut_off});
  }
  if (!statistics_.profiled() && asked_to_finish_ && !run.exit_status()) {
    record(trace::ProcessState{trace::StateKind::after_duration});
  } else if (!statistics_.profiled() && setup_.delayed) {
    record(trace::ProcessState{trace::StateKind::within_delay});
  }
  if (any_was_profiled && !statistics_.profiled())
    record(trace::ProcessState{trace::StateKind::bystander});
  record(run);
  socket_.close();
  if (profile_) try_write([&] { profile_->writer().finish(); });
}

}  // namespace gprof_lite::launcher
