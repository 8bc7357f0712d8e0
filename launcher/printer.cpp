#include "launcher/printer.h"

#include <fmt/format.h>
#include <unistd.h>

#include "launcher/background_writer.h"
#include "reporters/print.h"

namespace gprof_lite::launcher {

namespace text = reporters::text;

Printer::Printer(const Options& options, std::span<const std::string> inputs)
    : options_(options),
      report_(options.log_file ? Output(*options.log_file, inputs)
                               : Output(options.json ? STDOUT_FILENO : STDERR_FILENO)),
      stderr_(STDERR_FILENO) {}

void Printer::begin(std::uint32_t pid) {
  pid_ = pid;
  report_.begin();
  if (!options_.quiet) {
    messages().write_without_waiting(pid, text::warning_lines(std::nullopt, options_.notices));
  }
}

void Printer::say_without_waiting(std::uint32_t pid, std::string_view text) {
  if (!options_.quiet) messages().write_without_waiting(pid, text::message_line(pid, text));
}

void Printer::say(Subject subject, std::string_view text) {
  write(subject, text::message_line(subject, text));
}

void Printer::warn(Subject subject, std::span<const reporters::Warning> warnings) {
  write(subject, text::warning_lines(subject, warnings));
}

void Printer::error(std::string_view text) {
  const std::string line = text::error_line(text);
  write(std::nullopt, line);
  if (options_.quiet || !messages().is_stderr()) stderr_.write(pid_, line);
}

void Printer::ending(const trace::RunEnd& run) {
  if (run.signal != 0) {
    say(std::nullopt, fmt::format("Error: Application received signal {}", run.signal));
  } else if (run.code != 0) {
    say(std::nullopt, fmt::format("Error: Application returned non-zero code {}", run.code));
  }
}

void Printer::process(const reporters::ProcessReport& process, Subject subject,
                      const reporters::Views& views, bool name_command) {
  if (options_.quiet) return;
  if (options_.json) {
    warn(subject, process.warnings);
    return;
  }
  if (name_command && process.traced && views.any()) {
    say(subject, "Profiling application: " + process.command);
  }
  reporters::Style style = options_.style;
  style.terminal_width = report_.terminal_width();
  BackgroundWriter writer([&](std::string_view batch) { write(subject, batch); });
  reporters::print_text(process, subject, views, style,
                        [&writer](std::string_view piece) { writer.add(piece); });
  writer.finish();
}

void Printer::document(const reporters::RunReport& run) {
  if (!options_.json) return;
  reporters::RunReport with_notices = run;
  with_notices.warnings.insert(with_notices.warnings.begin(), options_.notices.begin(),
                               options_.notices.end());
  reporters::print_json(with_notices, options_.views, options_.style,
                        [this](std::string_view piece) { report_.write(pid_, piece); });
}

void Printer::write(Subject subject, std::string_view text) {
  if (!options_.quiet) messages().write(subject.value_or(pid_), text);
}

}  // namespace gprof_lite::launcher
