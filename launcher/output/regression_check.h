// --compare and --fail-above.
#pragma once

#include <memory>

#include "analysis/report.h"
#include "launcher/cli/options.h"
#include "launcher/output/printer.h"

namespace gprof_lite::analysis::compare {
struct Side;
}

namespace gprof_lite::launcher {

class RegressionCheck {
 public:
  // Reads the baseline, so that a wrong one is found before the program runs. Throws Failure.
  explicit RegressionCheck(const Options& options);

  // Adds the comparison to the run and, unless that goes into a document, prints it.
  void compare(analysis::RunReport& run, Printer& printer);

  // Ours, where nothing else has failed. A gate that was never asked to compare has not passed.
  [[nodiscard]] int exit_status() const;

 private:
  const Options& options_;
  std::shared_ptr<const analysis::compare::Side> baseline_;
  bool passed_ = false;
};

}  // namespace gprof_lite::launcher
