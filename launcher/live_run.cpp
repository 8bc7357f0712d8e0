#include "launcher/live_run.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>

#include "analysis/warnings.h"
#include "base/clock.h"
#include "base/io.h"
#include "launcher/collect/capture_window.h"
#include "launcher/collect/receiver.h"
#include "launcher/collect/socket_folder.h"
#include "launcher/collect/unreachable_processes.h"
#include "launcher/continuous/monitor.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"
#include "launcher/output/cleanup_on_signal.h"
#include "launcher/output/live_report.h"
#include "launcher/output/printer.h"
#include "launcher/output/progress.h"
#include "launcher/output/progress_bar.h"
#include "launcher/process/child.h"
#include "launcher/process/cuda_library.h"
#include "launcher/process/environment.h"
#include "launcher/process/inherited_state.h"
#include "launcher/process/paths.h"
#include "launcher/process/timeout.h"
#include "launcher/repeats.h"

namespace gprof_lite::launcher {
namespace {

// For processes that go on running. This flush delays none of them, so a busy GPU or disk can be
// given longer than at exit.
constexpr std::chrono::seconds kFlushTimeout{5};

// Whether the machine or the program is the cause. The program may outlast --duration.
analysis::Warning why_nothing_connected(bool still_running) {
  namespace warnings = analysis::warnings;
  if (dlopen(kDriverLibrary, RTLD_LAZY) == nullptr) return warnings::no_driver();
  // Asking the driver instead would mean initialising CUDA.
  const auto in_dev = [](const std::string& name) { return path_exists("/dev/" + name); };
  if (std::ranges::none_of(kGpuDeviceFiles, in_dev)) return warnings::no_gpu();
  return still_running ? warnings::cuda_started_too_late() : warnings::cuda_never_started();
}

class LiveRun {
 public:
  LiveRun(const Options& options, std::string_view product, RegressionCheck& regression_check,
          Repeats& repeats)
      : options_(options),
        regression_check_(regression_check),
        repeats_(repeats),
        product_(product),
        program_(options.all_processes ? "" : find_program(options.command.front())),
        patterns_(options),
        files_(options.export_profile, options.overwrite || !repeats.earlier_times().empty(),
               options.tracing.details),
        printer_(options, protected_from_log()),
        monitor_(options.tracing.in_bursts() ? std::make_unique<Monitor>(options) : nullptr),
        receiver_(socket_.listener(),
                  {.patterns = patterns_,
                   .files = options.tracing.details ? &files_ : nullptr,
                   .monitor = monitor_.get(),
                   .request = options.request(),
                   .takes_stacks = options.tracing.stacks,
                   .finds_kernel_lines = options.tracing.sends_cubins(),
                   .delayed = options.delay.has_value(),
                   .origin = origin_,
                   .on_tracing = std::bind_front(&LiveRun::on_tracing, this),
                   .on_window = [this] { window_.on_tracing_started(); },
                   .on_urgent_warning = std::bind_front(&LiveRun::on_urgent_warning, this)},
                  files_, ended_,
                  [this](const auto& process) { progress_.on_process_ended(process); }) {}

  // None if another run follows.
  std::optional<int> run() {
    const Launch launch{.path = program_,
                        .arguments = options_.command,
                        .variables = profiling_variables(
                            options_, socket_.path(), unreachable_.variable(), window_.opens_at()),
                        .stdout_to_stderr = printer_.takes_stdout(),
                        .summary_signal = options_.summary_signal};
    child_ = std::make_unique<Child>(launch);
    InheritedState::change_for_collecting();
    const CleanupOnSignal cleanup([this] { files_.remove_temporary(); });
    progress_.begin(*child_);
    if (monitor_) start_monitor();
    printer_.begin(child_->pid(), !repeats_.earlier_times().empty());
    if (options_.all_processes) return profile_all_processes(launch);
    collect();
    const bool window_closed = !child_->has_exited() && window_.closes() < deadline_;
    const int status = window_closed ? report_and_wait() : wait_and_report();
    if (goes_on_) return std::nullopt;
    if (timed_out_) return static_cast<int>(Status::timed_out);
    return status != 0 ? status : report_.exit_status();
  }

 private:
  // The files that no output may overwrite. The profile is one, once it has been checked itself.
  [[nodiscard]] std::vector<std::string> protected_files() const {
    std::vector<std::string> protected_paths{program_};
    std::ranges::copy(options_.baselines, std::back_inserter(protected_paths));
    if (!files_.saves()) return protected_paths;
    const std::string profile = files_.wanted_name(0);
    if (same_path(profile, program_)) {
      throw bad_option("the profile {} is the program. Choose another name.", profile);
    }
    for (const std::string& baseline : options_.baselines) {
      if (!same_path(profile, baseline)) continue;
      throw bad_option(
          "the profile would replace the baseline {}, even if this run is worse. Choose another "
          "name.",
          profile);
    }
    protected_paths.push_back(profile);
    return protected_paths;
  }

  // The log overwrites without -f, so it must also spare the program's arguments: one may be the
  // script that is about to run.
  [[nodiscard]] std::vector<std::string> protected_from_log() const {
    std::vector<std::string> protected_paths = protected_files();
    if (!options_.log_file || options_.command.empty()) return protected_paths;
    for (const std::string& word : std::span(options_.command).subspan(1)) {
      std::error_code no_file;
      if (std::filesystem::file_size(word, no_file) > 0 && !no_file)
        protected_paths.push_back(word);
    }
    return protected_paths;
  }

  void close_socket() {
    const bool was_removed = !socket_.exists();
    if (was_removed) report_.warn(analysis::warnings::socket_removed(socket_.path()));
    for (analysis::Warning& warning : unreachable_.take_warnings(was_removed)) {
      report_.warn(std::move(warning));
      any_unreachable_ = true;
    }
    socket_.remove();
  }

  [[nodiscard]] bool any_started_cuda() const {
    return receiver_.any_connected() || any_unreachable_;
  }

  void start_timeout() {
    if (options_.timeout) deadline_ = std::min(deadline_, Clock::now() + *options_.timeout);
  }

  void on_tracing(std::uint32_t pid, const std::string& command) {
    start_timeout();
    printer_.say_without_waiting(
        pid, fmt::format("{} is profiling process {}, command: {}", product_, pid, command));
  }

  void on_urgent_warning(std::uint32_t pid, const analysis::Warning& warning) {
    printer_.say_without_waiting(pid, "Warning: " + warning.message);
  }

  void start_monitor() {
    monitor_->start();
    if (const std::optional<int> signal = options_.continuous.trace_signal) {
      child_->intercept(*signal, [this] { ask_for_full_trace(); });
      // So that one that comes during the report does not end us.
      std::signal(*signal, SIG_IGN);
    }
  }

  void ask_for_full_trace() {
    std::ranges::for_each(receiver_.connections(), &Connection::ask_for_full_trace);
    if (receiver_.connections().empty())
      monitor_->say({"", "No full trace is taken: no process is being profiled."});
  }

  // A warning is printed at once, since the report may be days away.
  void say_monitor_messages() {
    for (Monitor::Message& message : monitor_->take_messages()) {
      const bool is_warning = !message.code.empty();
      printer_.say_without_waiting(child_->pid(), (is_warning ? "Warning: " : "") + message.text);
      if (is_warning) report_.warn({message.code, std::move(message.text)});
    }
  }

  // Until the program ends, --timeout expires, or --duration ends.
  void collect() {
    const auto end = [this] { return std::min(deadline_, window_.closes()); };
    while (!child_->has_exited() && Clock::now() < end()) {
      receiver_.poll_once(*child_, std::min(end(), progress_.update()));
      if (monitor_) say_monitor_messages();
    }
    progress_.end();
  }

  [[nodiscard]] trace::RunEnd run_end() const {
    const ExitInfo end = child_->exit_info().value_or(ExitInfo{});
    return {origin_, end.code, end.signal};
  }

  void read_backlog(const trace::RunEnd& end) {
    receiver_.close_all(end);
    ProgressBar bar(*child_, files_.saves(), receiver_.unread(), !options_.quiet);
    while (!receiver_.connections().empty()) {
      if (progress_.summary_is_due()) {
        bar.erase();
        progress_.print_summary();
      }
      if ((end.exit_status() || options_.all_processes) && !printer_.is_busy())
        bar.update(receiver_.unread());
      receiver_.poll_once(*child_, kNever);
    }
    if (monitor_) {
      monitor_->finish();
      say_monitor_messages();
    }
    ended_.end_run(end, files_);
  }

  // Both return the program's status.
  int wait_and_report() {
    if (!child_->has_exited()) {
      timed_out_ = true;
      const CudaProcesses processes(receiver_, *child_);
      receiver_.finish_all(*child_, Receiver::kDrainTime, FinishCause::timeout);
      processes.stop(*child_, receiver_);
    }
    const auto left = receiver_.wait_for_descendants(*child_, socket_.path());
    if (!left.empty()) report_.warn(analysis::warnings::left_running(left));
    close_socket();
    const trace::RunEnd end = run_end();
    // Before the reset unblocks signals, which could kill us with a profile half written.
    read_backlog(end);
    const bool was_stopped = timed_out_ || child_->was_interrupted();
    child_.reset();
    if (!any_started_cuda()) report_.warn(why_nothing_connected(false));
    if (timed_out_) report_.warn(analysis::warnings::timed_out());
    goes_on_ = repeats_.goes_on(ended_, !was_stopped && end.exit_status() == 0, printer_);
    if (const auto& warning = repeats_.warning()) report_.warn(*warning);
    if (!goes_on_) report_.print(ended_, end, repeats_.earlier_times());
    return end.exit_status().value_or(0);
  }

  int report_and_wait() {
    close_socket();
    const CudaProcesses processes(receiver_, *child_);
    receiver_.finish_all(*child_, kFlushTimeout, FinishCause::duration);
    start_timeout();
    std::future<void> printed;
    std::exception_ptr failure;
    try {
      const trace::RunEnd so_far{origin_, trace::RunEnd::kStillRunning, 0};
      read_backlog(so_far);
      if (!any_started_cuda()) report_.warn(why_nothing_connected(true));
      // In the background, so that a blocked output cannot stop us forwarding signals.
      printed = in_background([this, so_far] {
        report_.print(ended_, so_far);
        files_.remove_temporary();
        printer_.end_document();
      });
    } catch (const std::exception&) {
      // Rethrown later: if we exited now, our parent would think that the program had.
      failure = std::current_exception();
    }
    receiver_.run_until(*child_, [this] { return child_->has_exited(); }, deadline_);
    timed_out_ = !child_->has_exited();
    if (timed_out_) processes.stop(*child_, receiver_);
    const trace::RunEnd end = run_end();
    child_.reset();
    if (failure) std::rethrow_exception(failure);
    printed.get();
    if (timed_out_) printer_.warn(std::nullopt, std::array{analysis::warnings::timed_out()});
    printer_.ending(end);
    return end.exit_status().value_or(0);
  }

  // The jobs are not ours, so they are never signalled, and their exit statuses are unknown.
  int profile_all_processes(const Launch& launch) {
    printer_.say(std::nullopt,
                 "Profiling all processes of this user that start CUDA with these variables:");
    if (!write_all(launch.stdout_to_stderr ? STDERR_FILENO : STDOUT_FILENO,
                   environment_file(launch.variables)))
      throw system_failure("print the variables");
    printer_.say(std::nullopt, "Press Ctrl-C for the report. The processes will keep running.");
    collect();
    close_socket();
    receiver_.finish_all(
        *child_, kFlushTimeout,
        Clock::now() >= window_.closes() ? FinishCause::duration : FinishCause::detach);
    const trace::RunEnd so_far{origin_, trace::RunEnd::kStillRunning, 0};
    read_backlog(so_far);
    child_.reset();
    if (!any_started_cuda()) report_.warn(analysis::warnings::no_job_connected());
    report_.print(ended_, so_far);
    return report_.exit_status();
  }

  const Options& options_;
  RegressionCheck& regression_check_;
  Repeats& repeats_;
  std::string_view product_;
  std::string program_;
  ObjectPatterns patterns_;
  ProfileFiles files_;
  EndedProcesses ended_{options_.tracing.in_bursts() && !options_.tracing.details};
  Printer printer_;
  std::unique_ptr<Monitor> monitor_;  // null without --continuous
  SocketFolder socket_;
  UnreachableProcesses unreachable_;
  bool any_unreachable_ = false;
  trace::Nanoseconds origin_ = wall_clock();
  Receiver receiver_;
  LiveReport report_{options_, files_, printer_, regression_check_, protected_files()};
  Progress progress_{options_, receiver_, ended_, printer_};
  CaptureWindow window_{options_, Clock::now()};
  Clock::time_point deadline_ = kNever;  // of --timeout
  bool timed_out_ = false;
  bool goes_on_ = false;
  std::unique_ptr<Child> child_;
};

}  // namespace

int profile_program(const Options& options, std::string_view product) {
  RegressionCheck regression_check(options);
  Repeats repeats(options.repeat.value_or(1));
  for (const InheritedState inherited(options.summary_signal);; inherited.restore()) {
    if (const auto status = LiveRun(options, product, regression_check, repeats).run())
      return *status;
  }
}

}  // namespace gprof_lite::launcher
