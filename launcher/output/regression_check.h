// --compare and --fail-above.
#pragma once

#include "analysis/compare/compared_run.h"
#include "launcher/cli/options.h"
#include "launcher/output/printer.h"

namespace gprof_lite::launcher {

class RegressionCheck {
 public:
  // Reads the baselines, so that a wrong one is found before the program runs. Throws Failure.
  explicit RegressionCheck(const Options& options);

  // Adds the comparison to the run and, unless that goes into a document, prints it.
  void compare(analysis::RunReport& run, Printer& printer);

  // The status if nothing else has failed. Until compare() is called, the check has not passed.
  [[nodiscard]] int exit_status() const;

 private:
  const Options& options_;
  std::vector<analysis::compare::ComparedRun> baselines_;
  bool passed_ = false;
};

}  // namespace gprof_lite::launcher
