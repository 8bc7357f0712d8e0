#include "launcher/cli/dispatch.h"

#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "base/io.h"
#include "launcher/cli/command_line.h"
#include "launcher/cli/counter_query.h"
#include "launcher/cli/help.h"
#include "launcher/doctor/doctor.h"
#include "launcher/doctor/probe.h"
#include "launcher/failure.h"
#include "launcher/import_run.h"
#include "launcher/live_run.h"
#include "reporters/text/messages.h"

namespace gprof_lite::launcher {
namespace {

// Keeps our socket or log from getting the descriptor of a closed standard stream. The program
// still sees that stream closed.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int run_command(const std::vector<std::string>& words) {
  reserve_closed_streams();
  if (words.size() == 1 && doctor::probe_requested()) return doctor::run_probe();
  const Options options = parse_command_line({words.begin() + 1, words.end()});
  // Parsers of nvprof's output look for its name, and its help lists every option.
  const bool as_nvprof = std::filesystem::path(words.front()).filename() == "nvprof";
  if (options.help || options.version) {
    const auto help = options.help_is_full || as_nvprof ? full_help_text : help_text;
    const std::string text = options.help ? help() : version_text();
    if (!write_all(STDOUT_FILENO, text)) throw system_failure("write to stdout");
    return 0;
  }
  if (options.doctor) return doctor::run_checks(options);
  if (!options.counters.queries().empty()) return answer_queries(options);
  if (!options.imports.empty()) return import_profiles(options);
  return profile_program(options, as_nvprof ? "NVPROF" : "GPROF-LITE");
}

int report_failure(Status status, const char* message) {
  write_all(STDERR_FILENO, reporters::text::error_line(message));
  return static_cast<int>(status);
}

}  // namespace

int dispatch(int argc, char** argv) {
  try {
    return run_command(argc > 0 ? std::vector<std::string>(argv, argv + argc)
                                : std::vector<std::string>{"gprof-lite"});
  } catch (const Failure& failure) {
    return report_failure(failure.status(), failure.what());
  } catch (const std::exception& error) {
    return report_failure(Status::internal_error, error.what());
  }
}

}  // namespace gprof_lite::launcher
