#include "launcher/live_run.h"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "launcher/child.h"
#include "launcher/collector.h"
#include "launcher/failure.h"
#include "launcher/machine.h"
#include "launcher/output.h"
#include "launcher/program_path.h"
#include "launcher/socket_folder.h"
#include "reporters/json.h"
#include "reporters/text/messages.h"
#include "reporters/text/summary.h"

namespace gprof_lite::launcher {
namespace {

namespace text = reporters::text;

trace::Nanoseconds now() {
  const std::chrono::nanoseconds time = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<trace::Nanoseconds>(time.count());
}

// Only once the program has started, as it would inherit all of this.
void prepare_to_collect() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

std::string ending_line(const Ending& ending) {
  if (ending.signal != 0) {
    return text::error_line(fmt::format("Application received signal {}", ending.signal));
  }
  if (ending.code != 0) {
    return text::error_line(fmt::format("Application returned non-zero code {}", ending.code));
  }
  return "";
}

class LiveRun {
 public:
  explicit LiveRun(const Options& options)
      : options_(options),
        program_(find_program(options.command.front())),
        injector_(find_injector()),
        report_(options.log_file ? Output(*options.log_file, program_)
                                 : Output(options.json ? STDOUT_FILENO : STDERR_FILENO)) {}

  void collect(std::string_view product) {
    const SocketFolder socket;
    Collector collector(socket.listener(), [&](const reporters::ProcessStatistics& process) {
      const std::string line = fmt::format("{} is profiling process {}, command: {}", product,
                                           process.pid(), process.command());
      messages().write(process.pid(), text::message_line(process.pid(), line));
    });
    run_.origin = now();
    Child child({.path = program_,
                 .arguments = options_.command,
                 .variables = {{"CUDA_INJECTION64_PATH", injector_},
                               {trace::kSocketVariable, socket.path()},
                               {trace::kSettingsVariable, to_text(options_.tracing)}},
                 .stdout_to_stderr = options_.json && report_.is_stdout()});
    program_pid_ = child.pid();
    prepare_to_collect();
    report_.begin();
    collector.run(child);
    collector.add_to(run_);
    ending_ = child.ending().value_or(Ending{});
    run_.exit_status = ending_.exit_status();
    if (run_.processes.empty() && run_.warnings.empty()) {
      run_.warnings.push_back(why_nothing_connected());
    }
  }

  int print() {
    for (const reporters::ProcessReport& process : run_.processes) {
      messages().write(process.pid, options_.json
                                        ? text::warning_lines(process.pid, process.warnings)
                                        : text::summary(process, report_.terminal_width()));
    }
    messages().write(program_pid_,
                     text::warning_lines(std::nullopt, run_.warnings) + ending_line(ending_));
    if (options_.json) report_.write(program_pid_, reporters::json_report(run_));
    if (run_.exit_status == 0 && report_.failed()) return static_cast<int>(Status::internal_error);
    return run_.exit_status;
  }

 private:
  // A JSON document has its output to itself.
  Output& messages() { return options_.json ? stderr_ : report_; }

  const Options& options_;
  std::string program_;
  std::string injector_;
  Output report_;
  Output stderr_{STDERR_FILENO};
  reporters::RunReport run_;
  std::uint32_t program_pid_ = 0;
  Ending ending_;
};

}  // namespace

int profile_program(const Options& options, std::string_view product) {
  LiveRun run(options);
  run.collect(product);
  return run.print();
}

}  // namespace gprof_lite::launcher
