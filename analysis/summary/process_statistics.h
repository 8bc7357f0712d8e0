#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "analysis/attribution/attribution.h"
#include "analysis/counters/statistics.h"
#include "analysis/name_table.h"
#include "analysis/nvtx/statistics.h"
#include "analysis/report.h"
#include "analysis/summary/failed_calls.h"
#include "analysis/summary/tally_table.h"
#include "trace/stream.h"

namespace gprof_lite::analysis {

// Aggregates one process's events as they arrive. Its memory grows with the number of distinct
// names, not with the length of the run.
class ProcessStatistics final : public NameTable {
 public:
  // Where no summary will be printed, NVTX ranges need no statistics and no warnings.
  ProcessStatistics() = default;
  explicit ProcessStatistics(bool summarises_ranges) : summarises_ranges_(summarises_ranges) {}

  using NameTable::add;
  void add(const trace::ProcessStart& start) override { start_ = start; }
  void add(const trace::Job& job) override { job_size_ = job.ranks; }
  void add(const trace::ProcessEnd& /*end*/) override { ended_ = true; }
  void add(const trace::RunEnd& run) override { run_ = run; }
  void add(const trace::DriverReady& ready) override { ready_ = ready; }
  void add(const trace::Kernel& kernel) override;
  void add(const trace::Copy& copy) override;
  void add(const trace::Memset& memset) override;
  void add(const trace::ApiCall& call) override;
  void add(const trace::FailedCall& call) override {
    failed_calls_.add(call, function_name(call.function), text(call.kernel));
  }
  void add(const trace::ApiMuted& muted) override {
    muted_.insert(Operation::call(muted.function));
  }
  void add(const trace::Marker& marker) override;
  void add(const trace::ObjectName& name) override;
  void add(const trace::UnifiedMemory& event) override;
  void add(const trace::Window& window) override {
    window_opened_ = window_opened_ || window.open != 0;
  }
  void add(const trace::Counter& counter) override { counters_.add(counter); }
  void add(const trace::CounterValue& value) override { counters_.add(value); }
  void add(const trace::Uncounted& launches) override { counters_.add(launches); }
  void add(const trace::ProcessState& state) override { states_.insert(state.kind); }
  void add(const trace::Problem& problem) override;

  [[nodiscard]] bool started() const { return start_.has_value(); }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool profiled() const { return ready_ && window_opened_; }
  [[nodiscard]] std::uint32_t pid() const { return start_ ? start_->pid : 0; }
  [[nodiscard]] const std::string& command() const;

  // Call it after the last event: the report shares the NVTX ranges, which can be large.
  [[nodiscard]] ProcessReport report() const;
  // A snapshot that later events do not change. It does not warn of ranges that are still open.
  [[nodiscard]] ProcessReport report_so_far() const;

  // Calls visit(operation, durations) for each device that ran the operation. It costs far less
  // than a report.
  void for_each_gpu_work(const auto& visit) const {
    for (const auto& [device, tallies] : gpu_work_) {
      for (const auto& [operation, tally] : tallies) visit(operation, tally.durations);
    }
  }
  [[nodiscard]] const std::string& symbol(Operation kernel) const { return text(kernel.symbol()); }

 private:
  [[nodiscard]] bool is(trace::StateKind state) const { return states_.contains(state); }
  [[nodiscard]] ProcessReport make_report(bool snapshot) const;
  template <class Work>
  void add_gpu_work(const Work& work);
  [[nodiscard]] Row empty_row(Operation operation) const;
  [[nodiscard]] std::vector<std::string> last_kernels() const;
  void fill_rows(ProcessReport& report) const;
  void fill_ranges(ProcessReport& report, std::shared_ptr<const nvtx::Ranges> ranges) const;
  void fill_warnings(ProcessReport& report) const;

  std::optional<trace::ProcessStart> start_;
  std::optional<trace::DriverReady> ready_;
  std::optional<trace::RunEnd> run_;
  std::string process_name_;
  std::uint32_t job_size_ = 0;
  bool summarises_ranges_ = true;
  bool ended_ = false;
  bool window_opened_ = false;
  std::set<trace::StateKind> states_;
  std::map<std::uint32_t, TallyTable> gpu_work_;  // by device; the report adds them up
  TallyTable api_calls_;
  std::set<Operation> muted_;
  FailedCalls failed_calls_;
  std::vector<std::uint64_t> last_launches_;  // by symbol: one more than its highest correlation id
  UnifiedMemoryStatistics unified_memory_;
  std::map<std::uint32_t, UnifiedMemoryStatistics> unified_memory_by_device_;
  bool has_markers_ = false;
  bool has_marks_ = false;
  // Both buffer their latest events, which a report flushes.
  mutable attribution::Attribution attribution_;
  mutable nvtx::Statistics nvtx_;
  counters::Statistics counters_;
  std::map<std::pair<trace::ProblemKind, std::string>, std::uint64_t> problems_;
};

}  // namespace gprof_lite::analysis
