#include "launcher/doctor/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "launcher/doctor/checks.h"
#include "launcher/doctor/print.h"
#include "launcher/failure.h"
#include "launcher/output/output.h"

namespace gprof_lite::launcher::doctor {
namespace {

// Generous, since cuInit has to wake every GPU that is not in persistence mode.
constexpr std::chrono::seconds kDefaultPatience{60};

constexpr std::string_view kServedOptions[] = {"--doctor", "--json", "--log-file", "--quiet",
                                               "--timeout"};

}  // namespace

void check_options(const Options& options, std::span<const OptionSpec* const> given) {
  if (!options.command.empty()) {
    throw Failure(Status::bad_option,
                  fmt::format("--doctor runs a kernel of its own, and takes no program such as {}.",
                              options.command.front()));
  }
  for (const OptionSpec* option : given) {
    if (std::ranges::count(kServedOptions, option->long_name()) == 0) {
      throw Failure(Status::bad_option,
                    fmt::format("--doctor cannot be combined with {}. It takes --json, --log-file, "
                                "--quiet and --timeout.",
                                option->long_name()));
    }
  }
}

int examine(const Options& options) {
  Output output = options.log_file ? Output(*options.log_file, {}) : Output(STDOUT_FILENO);
  const Facts facts = gather_facts(options.timeout.value_or(kDefaultPatience));
  const Diagnosis diagnosis = diagnose(facts);

  std::signal(SIGPIPE, SIG_IGN);
  output.begin();
  output.write(static_cast<std::uint32_t>(getpid()),
               options.json ? to_json(facts, diagnosis)
                            : to_text(diagnosis, options.quiet, output.terminal_width()));
  if (!diagnosis.tracing_works) return 1;
  return output.failed() ? static_cast<int>(Status::internal_error) : 0;
}

}  // namespace gprof_lite::launcher::doctor
