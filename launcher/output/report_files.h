// The files of --html, --export-trace and --export-stacks.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "launcher/cli/name_pattern.h"
#include "launcher/cli/options.h"
#include "launcher/output/atomic_file.h"
#include "launcher/output/printer.h"

namespace gprof_lite::launcher {

struct FileFormat;

class ReportFiles {
 public:
  // Before the program runs: throws Failure if a file cannot be written or is a protected path.
  ReportFiles(const Options& options, std::span<const std::string> protected_paths);

  // False, after an error line, if one could not be written.
  bool write(const analysis::RunReport& run, Printer& printer);

 private:
  struct Wanted {
    const FileFormat* format;
    NamePattern pattern;
    std::optional<AtomicFile> file;  // none yet if its name has the pid
  };

  const Options& options_;
  std::vector<Wanted> wanted_;
};

}  // namespace gprof_lite::launcher
