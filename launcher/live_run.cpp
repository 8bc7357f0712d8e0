#include "launcher/live_run.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>

#include "analysis/warnings.h"
#include "base/clock.h"
#include "launcher/collect/capture_window.h"
#include "launcher/collect/receiver.h"
#include "launcher/collect/socket_folder.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"
#include "launcher/output/live_report.h"
#include "launcher/output/printer.h"
#include "launcher/output/progress.h"
#include "launcher/process/child.h"
#include "launcher/process/environment.h"
#include "launcher/process/machine.h"
#include "launcher/process/program_path.h"
#include "launcher/process/timeout.h"

namespace gprof_lite::launcher {
namespace {

using Clock = Receiver::Clock;

// Only once the program has started, as it would inherit all of this.
void prepare_to_collect() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

class LiveRun {
 public:
  LiveRun(const Options& options, std::string_view product)
      : options_(options),
        product_(product),
        program_(find_program(options.command.front())),
        patterns_(options),
        files_(options.export_profile, options.overwrite),
        printer_(options, kept_from_log()),
        receiver_(socket_.listener(), {.patterns = patterns_,
                                       .files = options.tracing.details ? &files_ : nullptr,
                                       .folds_ranges = options.shows_ranges(),
                                       .delayed = options.delay.has_value(),
                                       .on_tracing = std::bind_front(&LiveRun::on_tracing, this),
                                       .on_window = [this] { window_.note_opening(); },
                                       .on_urgent = std::bind_front(&LiveRun::on_urgent, this)}) {}

  int run() {
    child_ = std::make_unique<Child>(
        Launch{.path = program_,
               .arguments = options_.command,
               .variables = profiling_variables(options_, socket_.path(), window_.opens_at()),
               .stdout_to_stderr = printer_.takes_stdout(),
               .own_signal = options_.summary_signal});
    prepare_to_collect();
    progress_.begin(*child_);
    printer_.begin(child_->pid());
    collect();
    const bool window_closed = !child_->ending() && window_.closes() < deadline_;
    const int status = window_closed ? report_and_wait() : wait_and_report();
    if (timed_out_) return static_cast<int>(Status::timed_out);
    return status != 0 ? status : report_.exit_status();
  }

 private:
  // What neither the log nor the profile may replace.
  [[nodiscard]] std::vector<std::string> kept_files() const {
    std::vector<std::string> kept{program_};
    if (options_.baseline) kept.push_back(*options_.baseline);
    if (!files_.saves()) return kept;
    const std::string profile = files_.wanted_name(0);
    if (same_path(profile, program_)) {
      throw Failure(Status::bad_option,
                    fmt::format("the profile {} is the program. Choose another name.", profile));
    }
    if (options_.baseline && same_path(profile, *options_.baseline)) {
      throw Failure(Status::bad_option,
                    fmt::format("the profile would replace the baseline {}, even if this run is "
                                "worse. Choose another name.",
                                profile));
    }
    kept.push_back(profile);
    return kept;
  }

  // A log needs no -f, and an argument may be the script that is about to run.
  [[nodiscard]] std::vector<std::string> kept_from_log() const {
    std::vector<std::string> kept = kept_files();
    if (!options_.log_file) return kept;
    for (const std::string& word : std::span(options_.command).subspan(1)) {
      std::error_code no_file;
      if (std::filesystem::file_size(word, no_file) > 0 && !no_file) kept.push_back(word);
    }
    return kept;
  }

  void close_socket() {
    if (!socket_.is_there()) report_.warn(analysis::warnings::socket_removed(socket_.path()));
    socket_.remove();
  }

  void start_timeout() {
    if (options_.timeout) deadline_ = std::min(deadline_, Clock::now() + *options_.timeout);
  }

  void on_tracing(const analysis::ProcessStatistics& process) {
    start_timeout();
    printer_.say_without_waiting(process.pid(),
                                 fmt::format("{} is profiling process {}, command: {}", product_,
                                             process.pid(), process.command()));
  }

  void on_urgent(std::uint32_t pid, const analysis::Warning& warning) {
    printer_.say_without_waiting(pid, "Warning: " + warning.message);
  }

  // Until the program ends, its time is up, or the window closes.
  void collect() {
    const auto end = [this] { return std::min(deadline_, window_.closes()); };
    while (!child_->ending() && Clock::now() < end()) {
      receiver_.serve(*child_, std::min(end(), progress_.update()));
    }
    progress_.end();
  }

  [[nodiscard]] trace::RunEnd ending() const {
    const Ending end = child_->ending().value_or(Ending{});
    return {origin_, end.code, end.signal};
  }

  // Both return the program's status.
  int wait_and_report() {
    if (!child_->ending()) {
      timed_out_ = true;
      const CudaProcesses processes(receiver_, *child_);
      receiver_.finish_all(*child_, Receiver::kDrainTime);
      processes.stop(*child_, receiver_);
    }
    const auto left = receiver_.wait_for_descendants(*child_, socket_.path());
    if (!left.empty()) report_.warn(analysis::warnings::left_running(left));
    close_socket();
    const trace::RunEnd end = ending();
    // While signals still cannot end us, and leave a profile half made.
    report_.finish(receiver_.streams(), end);
    child_.reset();
    if (receiver_.streams().empty()) report_.warn(why_nothing_connected());
    if (timed_out_) report_.warn(analysis::warnings::timed_out());
    report_.print();
    return end.exit_status().value_or(0);
  }

  int report_and_wait() {
    // No process waits for this hand-over, so a busy GPU or disk can be given longer than at exit.
    constexpr std::chrono::seconds kPatience{5};
    close_socket();
    const CudaProcesses processes(receiver_, *child_);
    receiver_.finish_all(*child_, kPatience);
    receiver_.stop_accepting();
    start_timeout();
    std::future<void> printed;
    std::exception_ptr failure;
    try {
      report_.finish(receiver_.streams(), {origin_, trace::RunEnd::kStillRunning, 0});
      if (receiver_.streams().empty()) report_.warn(why_nothing_connected_in_time());
      // A reader that does not read must not keep signals from the program.
      printed = in_background([this] {
        report_.print();
        printer_.end_document();
      });
    } catch (const std::exception&) {
      // Whoever started us would take our end for the program's.
      failure = std::current_exception();
    }
    receiver_.run_until(*child_, [this] { return child_->ending().has_value(); }, deadline_);
    timed_out_ = !child_->ending();
    if (timed_out_) processes.stop(*child_, receiver_);
    const trace::RunEnd end = ending();
    child_.reset();
    if (failure) std::rethrow_exception(failure);
    printed.get();
    if (timed_out_) printer_.warn(std::nullopt, std::array{analysis::warnings::timed_out()});
    printer_.ending(end);
    return end.exit_status().value_or(0);
  }

  const Options& options_;
  std::string_view product_;
  std::string program_;
  ObjectPatterns patterns_;
  ProfileFiles files_;
  Printer printer_;
  SocketFolder socket_;
  Receiver receiver_;
  LiveReport report_{options_, files_, printer_, kept_files()};
  Progress progress_{options_, receiver_.streams(), printer_};
  trace::Nanoseconds origin_ = wall_clock();
  CaptureWindow window_{options_, Clock::now()};
  Clock::time_point deadline_ = Clock::time_point::max();  // of --timeout
  bool timed_out_ = false;
  std::unique_ptr<Child> child_;
};

}  // namespace

int profile_program(const Options& options, std::string_view product) {
  return LiveRun(options, product).run();
}

}  // namespace gprof_lite::launcher
