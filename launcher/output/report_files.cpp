#include "launcher/output/report_files.h"

#include <unistd.h>

#include <filesystem>

#include "launcher/failure.h"
#include "launcher/process/paths.h"
#include "reporters/gzip.h"
#include "reporters/html/page.h"
#include "reporters/stacks/export.h"
#include "reporters/trace_event/trace_event.h"
#include "trace/profile/error.h"

namespace gprof_lite::launcher {

struct FileFormat {
  std::string_view option;
  std::optional<std::string> Options::* name;
  std::string_view noun;
  std::string_view signature;
  std::string_view hint;
  void (*write)(const analysis::RunReport& run, const analysis::timeline::Timeline* timeline,
                const Options& options, const Write& out);
  bool needs_timeline = true;
  std::string_view ending;  // of the name; of an option's formats, the first that fits is written
};

namespace {

constexpr FileFormat kFileFormats[] = {
    {"--html", &Options::html_file, "page", reporters::html::kOpening, "",
     [](const auto& run, const auto* timeline, const Options& options, const auto& out) {
       reporters::html::write_page(run, *timeline, options.style, options.html_events, out);
     }},
    {"--export-trace", &Options::trace_file, "trace", reporters::trace_event::kOpening,
     " (open it at ui.perfetto.dev)",
     [](const auto& run, const auto* timeline, const Options& options, const auto& out) {
       reporters::trace_event::write_trace(run, *timeline, options.style, out);
     }},
    {"--export-stacks", &Options::stacks_file, "stacks", reporters::stack_export::kPprofOpening,
     " (open it with pprof)",
     [](const auto& run, const auto*, const Options& options, const auto& out) {
       reporters::stack_export::write_pprof(run, analysis::stacks::kWeights[options.stacks_weight],
                                            out);
     },
     false, ".pb.gz"},
    {"--export-stacks", &Options::stacks_file, "stacks", reporters::stack_export::kFoldedOpening,
     " (open it at speedscope.app)",
     [](const auto& run, const auto*, const Options& options, const auto& out) {
       reporters::stack_export::write_folded(run, analysis::stacks::kWeights[options.stacks_weight],
                                             options.merge, out);
     },
     false},
};

// With 0 for %p, as `protected_paths` has it.
std::vector<std::string> names_in_use(const Options& options,
                                      std::span<const std::string> protected_paths) {
  std::vector<std::string> names(protected_paths.begin(), protected_paths.end());
  for (const std::string& word : options.command) {
    if (path_exists(word)) names.push_back(word);
  }
  if (options.log_file == "%1" || options.log_file == "%2") return names;
  if (options.log_file) names.push_back(NamePattern(*options.log_file, "--log-file").for_pid(0));
  return names;
}

std::string write_compressed_or_not(AtomicFile& file, std::uint32_t pid, const auto& produce) {
  if (!file.name().ends_with(".gz")) return file.write(pid, produce);
  return file.write(pid, [&](const Write& out) {
    reporters::Gzip gzip(out);
    produce([&gzip](std::string_view bytes) { gzip.add(bytes); });
    gzip.finish();
  });
}

}  // namespace

ReportFiles::ReportFiles(const Options& options, std::span<const std::string> protected_paths)
    : options_(options) {
  if (!options.html_file && !options.trace_file && !options.stacks_file) return;
  std::vector<std::string> in_use = names_in_use(options, protected_paths);
  for (const FileFormat& format : kFileFormats) {
    const std::optional<std::string>& given = options.*format.name;
    if (!given || !given->ends_with(format.ending)) continue;
    if (!wanted_.empty() && wanted_.back().format->name == format.name) continue;
    const NamePattern pattern(*given, format.option);
    for (const std::string& other : in_use) {
      if (!same_path(pattern.for_pid(0), other)) continue;
      throw bad_option("the {} would replace {}. Choose another name.", format.noun,
                       pattern.has_pid() ? *given : other);
    }
    in_use.push_back(pattern.for_pid(0));
    // With %p the name is not known before the processes start, so our own pid is used as a test.
    AtomicFile file(pattern.for_pid(static_cast<std::uint32_t>(getpid())), format.signature,
                    options.overwrite);
    wanted_.push_back({&format, pattern});
    if (!pattern.has_pid()) wanted_.back().file = std::move(file);
  }
}

bool ReportFiles::write(const analysis::RunReport& run, Printer& printer) {
  const auto pid =
      run.processes.empty() ? static_cast<std::uint32_t>(getpid()) : run.processes.front().pid;
  std::optional<analysis::timeline::Timeline> timeline;
  bool all_written = true;
  for (Wanted& wanted : wanted_) {
    const FileFormat& format = *wanted.format;
    const std::string name = wanted.pattern.for_pid(pid);
    if (!format.needs_timeline && std::ranges::none_of(run.processes, [](const auto& process) {
          return process.stacks != nullptr;
        })) {
      printer.error(fmt::format("cannot write {}: no process has call stacks.", name));
      all_written = false;
      continue;
    }
    try {
      // -f does not apply to a name with %p, which could not be checked against the inputs.
      AtomicFile& file =
          wanted.file ? *wanted.file : wanted.file.emplace(name, format.signature, false);
      if (!timeline && format.needs_timeline) timeline = analysis::timeline::build_timeline(run);
      const std::string written = write_compressed_or_not(file, pid, [&](const Write& out) {
        format.write(run, timeline ? &*timeline : nullptr, options_, out);
      });
      if (written != name) {
        printer.say(
            std::nullopt,
            fmt::format("Warning: {} was created by another process during the run, so this {} has "
                        "the process id in its name. Use %p to choose the names.",
                        name, format.noun));
      }
      std::error_code unknown;
      printer.say(std::nullopt,
                  fmt::format("Generated {}: {}{}", format.noun,
                              std::filesystem::absolute(written, unknown).string(), format.hint));
      continue;
    } catch (const Failure& failure) {
      printer.error(failure.what());
    } catch (const trace::ProfileError& error) {
      printer.error(fmt::format("cannot write {}: {}", name, error.what()));
    }
    all_written = false;
  }
  return all_written;
}

}  // namespace gprof_lite::launcher
