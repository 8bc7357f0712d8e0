#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "launcher/output/profile_files.h"
#include "launcher/output/text_spool.h"

namespace gprof_lite::launcher {

struct EndedProcess {
  analysis::ProcessReport report;
  bool profiled = false;  // it had a GPU and a window
  std::optional<FinishedProfile> profile;
  std::optional<std::string> profile_error;
};

// Keeps what the processes have left until the run's report. The rows of all but the latest wait in
// a temporary file. Each process has the number of its connection.
class EndedProcesses {
 public:
  // A job that runs for days may start workers without end. If it `is_capped`, only those that ran
  // longest are kept.
  explicit EndedProcesses(bool is_capped = false) : is_capped_(is_capped) {}

  void add(std::size_t number, EndedProcess process);
  // For a connection that left nothing else.
  void warn(analysis::Warning warning) { warnings_.push_back(std::move(warning)); }

  // Adds how the run ended to each report and, if they are kept, to the profiles. It leaves
  // out the helpers, such as torch.compile's workers, that started CUDA and did nothing with it.
  void end_run(const trace::RunEnd& ending, const ProfileFiles& files);

  [[nodiscard]] std::vector<std::size_t> numbers() const;
  [[nodiscard]] std::vector<std::size_t> profiled_numbers() const;
  // For any thread. Throws Failure. One that was left out meanwhile comes back empty.
  [[nodiscard]] EndedProcess get(std::size_t number) const;
  [[nodiscard]] const std::vector<analysis::Warning>& warnings() const { return warnings_; }

 private:
  struct Entry : EndedProcess {
    std::optional<std::size_t> rows;  // their text in the spool
    bool has_gpu_work = false;
    bool is_idle = false;  // it has nothing to show, and nothing is missing
    bool is_dropped = false;
    trace::Nanoseconds lifetime = 0;
  };

  void drop_helpers(const ProfileFiles& files);

  bool is_capped_;
  std::uint64_t left_out_ = 0;
  mutable std::mutex mutex_;
  std::map<std::size_t, Entry> entries_;
  Entry* latest_ = nullptr;
  TextSpool spool_;
  std::vector<analysis::Warning> warnings_;
};

}  // namespace gprof_lite::launcher
