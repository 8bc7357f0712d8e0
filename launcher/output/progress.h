#pragma once

#include "analysis/summary/top_kernels.h"
#include "launcher/cli/options.h"
#include "launcher/collect/receiver.h"
#include "launcher/output/footer.h"
#include "launcher/output/printer.h"
#include "launcher/process/child.h"

namespace gprof_lite::launcher {

// What is shown while the program runs: a partial summary on a signal, and the table of --live.
class Progress {
 public:
  Progress(const Options& options, Receiver& receiver, const EndedProcesses& ended,
           Printer& printer)
      : options_(options), receiver_(receiver), ended_(ended), printer_(printer) {}

  // The program has just started. This must outlive the child.
  void begin(Child& child);

  // Shows what is due, without waiting for any output. Returns when to call it again at the latest.
  Clock::time_point update();

  // Parts of update() that may also follow end().
  [[nodiscard]] bool summary_is_due();
  void print_summary();

  void on_process_ended(const analysis::ProcessStatistics& process) {
    if (options_.live) kernels_.add_for_good(process);
  }

  // Erases the table. No update may follow.
  void end() { footer_.remove(); }

 private:
  void refresh_table(Clock::time_point now);
  void on_sigterm();
  void suspend();

  const Options& options_;
  Receiver& receiver_;
  const EndedProcesses& ended_;
  Printer& printer_;
  Clock::time_point start_;
  bool summary_wanted_ = false;
  Clock::time_point last_chance_ = kNever;  // for a summary, before SIGKILL
  bool was_terminated_ = false;
  Clock::time_point next_refresh_ = kNever;
  analysis::TopKernels kernels_;
  Footer footer_;
};

}  // namespace gprof_lite::launcher
