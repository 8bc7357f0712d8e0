#include "launcher/output/printer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "analysis/memory/tables.h"
#include "analysis/sensors/energy.h"
#include "launcher/output/background_writer.h"
#include "reporters/comparison.h"
#include "reporters/print.h"
#include "reporters/text/blocks.h"
#include "reporters/text/critical_path.h"
#include "reporters/text/merged.h"

namespace gprof_lite::launcher {

namespace text = reporters::text;

namespace {

bool has_prediction(const analysis::ProcessReport& process) {
  return process.critical_path && process.critical_path->what_if &&
         process.critical_path->what_if->wall;
}

bool has_text(const analysis::ProcessReport& process, const reporters::Views& views) {
  return reporters::has_results(process, views) || (process.traced && views.advice) ||
         has_prediction(process);
}

}  // namespace

Printer::Printer(const Options& options, std::span<const std::string> inputs)
    : options_(options),
      report_(options.log_file ? Output(*options.log_file, inputs)
                               : Output(has_document() ? STDOUT_FILENO : STDERR_FILENO)),
      stderr_(STDERR_FILENO) {}

void Printer::begin(std::uint32_t pid, bool is_repeat) {
  pid_ = pid;
  if (is_repeat) return;
  report_.begin();
  if (!options_.quiet) {
    messages().write_without_waiting(pid, text::warning_lines(std::nullopt, options_.notices));
  }
}

void Printer::say_without_waiting(std::uint32_t pid, std::string_view text) {
  if (!options_.quiet) messages().write_without_waiting(pid, text::message_line(pid, text));
}

void Printer::print_in_background(
    std::function<void(const reporters::Style&, const WriteAbout&)> print) {
  reporters::Style style = options_.style;
  style.terminal_width = messages().terminal_width();
  messages().write_in_background([style, print = std::move(print),
                                  pid = pid_](const Output::Write& out) {
    print(style, [&](Subject subject, std::string_view text) { out(subject.value_or(pid), text); });
  });
}

void Printer::say(Subject subject, std::string_view text) {
  write(subject, text::message_line(subject, text));
}

void Printer::warn(Subject subject, std::span<const analysis::Warning> warnings) {
  write(subject, text::warning_lines(subject, warnings));
}

void Printer::error(std::string_view text) {
  const std::string line = text::error_line(text);
  write(std::nullopt, line);
  if (options_.quiet || !messages().is_stderr()) stderr_.write(pid_, line);
}

void Printer::ending(const trace::RunEnd& run, std::string_view whose) {
  if (run.signal != 0) {
    say(std::nullopt, fmt::format("Error: Application received signal {}{}", run.signal, whose));
  } else if (run.exit_status().value_or(0) != 0) {
    say(std::nullopt,
        fmt::format("Error: Application returned non-zero code {}{}", run.code, whose));
  }
}

void Printer::endings(const analysis::merge::Members& members) {
  std::map<std::pair<int, int>, std::vector<analysis::merge::MemberId>> alike;
  for (analysis::merge::MemberId id = 0; id < members.all().size(); ++id) {
    if (const auto& run = members.all()[id].run) alike[{run->code, run->signal}].push_back(id);
  }
  for (const auto& [end, ids] : alike) {
    ending({.code = end.first, .signal = end.second},
           ids.size() == members.all().size() ? "" : fmt::format(" ({})", members.list(ids)));
  }
}

void Printer::print_long_text(Subject subject, const auto& print) {
  reporters::Style style = options_.style;
  style.terminal_width = messages().terminal_width();
  if (style.terminal_width && options_.views.by_default && !style.csv) style.trim.fit_terminal();
  BackgroundWriter writer([&](std::string_view batch) { write(subject, batch); });
  print(style, [&writer](std::string_view piece) { writer.add(piece); });
  writer.finish();
}

void Printer::process(const analysis::ProcessReport& process, Subject subject,
                      const reporters::Views& views, bool name_command) {
  unmatched_.add(process);
  if (options_.quiet) return;
  if (options_.json) {
    warn(subject, process.warnings);
    return;
  }
  if (views.brief) {
    text::print_brief(process, subject, [&](std::string_view text) { write(subject, text); });
    return predict(process, subject);
  }
  if (name_command && has_text(process, views)) {
    say(subject, "Profiling application: " + process.command);
  }
  print_long_text(subject, [&](const reporters::Style& style, const Write& out) {
    reporters::print_text(process, subject, views, style, out);
  });
  advise(process, subject);
  predict(process, subject);
}

void Printer::advise(const analysis::ProcessReport& process, Subject subject) {
  if (!options_.views.advice || !process.advice) return;
  print_long_text(subject, [&](const reporters::Style& style, const Write& out) {
    text::print_advice(process, subject, style, out);
  });
}

void Printer::predict(const analysis::ProcessReport& process, Subject subject) {
  if (!has_prediction(process)) return;
  print_long_text(subject, [&](const reporters::Style& style, const Write& out) {
    out(text::what_if_block(*process.critical_path->what_if, subject, style));
  });
}

bool Printer::check_patterns() {
  const std::vector<std::string> errors = unmatched_.errors();
  for (const std::string& text : errors) error(text);
  return errors.empty();
}

void Printer::print_whole(const std::function<void(const reporters::Style&, const Write&)>& print) {
  if (!options_.quiet && !options_.json) print_long_text(std::nullopt, print);
}

void Printer::member(const analysis::ProcessReport& process, Subject subject,
                     reporters::Views views, const std::string& file) {
  if (views.brief) return Printer::process(process, subject, views, false);
  unmatched_.add(process);
  views.gpu_summary = views.api_summary = views.openacc_summary = views.openmp_summary = false;
  for (const std::string_view key : analysis::memory::kTables) views.sections.erase(key);
  views.sections.erase(analysis::sensors::kEnergy);
  if (process.is_sampled) views.shows_sections = false;
  if (options_.quiet || options_.json || !has_text(process, views)) return;
  say(subject, "Profiling application: " + process.command);
  say(subject, "Process: " + describe(analysis::merge::member_of(process, file)));
  print_long_text(subject, [&](const reporters::Style& style, const Write& out) {
    reporters::print_results(process, subject, views, style, out);
  });
  advise(process, subject);
  predict(process, subject);
}

void Printer::merged(const analysis::RunReport& run) {
  if (options_.quiet || !run.merged) return;
  write(std::nullopt, text::member_warning_lines(*run.merged));
  warn(std::nullopt, run.merged->warnings);
  if (options_.json || options_.views.brief) return;
  if (options_.steady) say(std::nullopt, "Only the steps of each process that has a main loop:");
  print_long_text(std::nullopt, [&](const reporters::Style& style, const Write& out) {
    text::print_merged(*run.merged, run.complete(), options_.views, style, out);
  });
}

void Printer::document(const analysis::RunReport& run,
                       const reporters::PrintedSummaries& summaries) {
  if (options_.style.markdown && run.comparison) {
    report_.write(pid_, reporters::to_markdown(*run.comparison, options_.style));
  }
  if (!options_.json) return;
  analysis::RunReport with_notices = run;
  with_notices.warnings.insert(with_notices.warnings.begin(), options_.notices.begin(),
                               options_.notices.end());
  reporters::print_json(
      with_notices, options_.views, options_.style,
      [this](std::string_view piece) { report_.write(pid_, piece); }, summaries);
}

void Printer::end_document() {
  if (!takes_stdout()) return;
  const Descriptor nothing(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (nothing) dup2(nothing.get(), STDOUT_FILENO);
}

void Printer::write(Subject subject, std::string_view text) {
  if (!options_.quiet) messages().write(subject.value_or(pid_), text);
}

}  // namespace gprof_lite::launcher
