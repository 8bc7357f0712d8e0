#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "analysis/analysis.h"
#include "analysis/name_table.h"
#include "analysis/nvtx/statistics.h"
#include "analysis/report.h"
#include "analysis/stacks/tree.h"
#include "analysis/summary/failed_calls.h"
#include "analysis/summary/tally_table.h"
#include "trace/stream.h"

namespace gprof_lite::analysis {

// Aggregates one process's events as they arrive, into nvprof's summary and through every Analysis.
// Its memory grows with the number of distinct names, not with the length of the run.
class ProcessStatistics final : public NameTable {
 public:
  explicit ProcessStatistics(const Request& request = {});

#define GPROF_LITE_ADD(Event, ...) \
  void add(const trace::Event& event) override { add_event(event); }
  GPROF_LITE_EVENTS(GPROF_LITE_ADD)
#undef GPROF_LITE_ADD

  [[nodiscard]] bool started() const { return start_.has_value(); }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool traced() const { return ready_.has_value(); }
  [[nodiscard]] bool profiled() const { return ready_ && window_opened_; }
  [[nodiscard]] std::uint32_t pid() const { return start_ ? start_->pid : 0; }
  [[nodiscard]] const std::string& command() const;

  // Call it after the last event: the report shares the NVTX ranges, which can be large.
  [[nodiscard]] ProcessReport report() const { return make_report(false); }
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
  // Attributed work goes to the NVTX ranges, and to each analysis that takes it.
  struct WorkListeners final : nvtx::Statistics {
    void on_work(const attribution::Call& call, const Sample& work, bool first) override {
      Statistics::on_work(call, work, first);
      for (AttributedAnalysis* analysis : analyses) analysis->on_work(call, work);
    }
    std::vector<AttributedAnalysis*> analyses;
  };
  // Any event converts to this, so it is chosen only where no other overload fits.
  struct OtherEvent {
    OtherEvent(const auto& /*event*/) {}
  };

  template <class Event>
  void add_event(const Event& event) {
    take(event);
    if constexpr (std::is_base_of_v<trace::Kernel, Event> ||
                  std::is_same_v<Event, trace::ApiCall>) {
      if (!forwards_kernels_and_calls_) return;
    }
    for (const auto& analysis : analyses_) analysis->add(event);
  }
  void add_gpu_work(const auto& work) {
    const Sample sample = sample_of(work);
    gpu_work_[work.queue.device][sample.operation].add(sample);
    attribution_.add(work.correlation, sample, nvtx_);
  }
  void take(OtherEvent /*event*/) {}
  void take(const trace::Name& name) { NameTable::add(name); }
  void take(const trace::Device& device) { NameTable::add(device); }
  void take(const trace::ApiName& name) { NameTable::add(name); }
  void take(const trace::ProcessStart& start) { start_ = start; }
  void take(const trace::Job& job) { job_size_ = job.ranks; }
  void take(const trace::ProcessEnd& /*end*/) { ended_ = true; }
  void take(const trace::RunEnd& run) { run_ = run; }
  void take(const trace::DriverReady& ready) { ready_ = ready; }
  void take(const trace::StackSettings& settings) { stack_settings_ = settings; }
  void take(const trace::BurstSettings& settings);
  void take(const trace::Frame& frame) {
    if (burst_stacks_) burst_stacks_->add(frame, *this);
  }
  void take(const trace::Kernel& kernel);
  void take(const trace::Copy& copy) { add_gpu_work(copy); }
  void take(const trace::Memset& memset) { add_gpu_work(memset); }
  void take(const trace::ApiCall& call);
  void take(const trace::FailedCall& call) {
    failed_calls_.add(call, function_name(call.function), text(call.kernel));
  }
  void take(const trace::ApiMuted& muted) { muted_.insert(Operation::call(muted.function)); }
  void take(const trace::Marker& marker);
  void take(const trace::ObjectName& name);
  void take(const trace::UnifiedMemory& event);
  void take(const trace::Window& window) { window_opened_ = window_opened_ || window.open != 0; }
  void take(const trace::ProcessState& state) { states_.insert(state.kind); }
  void take(const trace::Problem& problem);

  [[nodiscard]] bool is(trace::StateKind state) const { return states_.contains(state); }
  [[nodiscard]] ProcessReport make_report(bool snapshot) const;
  [[nodiscard]] Row empty_row(Operation operation) const;
  [[nodiscard]] std::vector<std::string> last_kernels() const;
  void fill_rows(ProcessReport& report) const;
  void fill_ranges(ProcessReport& report, bool snapshot) const;
  void fill_warnings(ProcessReport& report) const;

  std::optional<trace::ProcessStart> start_;
  std::optional<trace::DriverReady> ready_;
  std::optional<trace::RunEnd> run_;
  std::optional<trace::StackSettings> stack_settings_;
  std::shared_ptr<stacks::Tree> burst_stacks_;  // null unless it is sampled
  std::string process_name_;
  std::uint32_t job_size_ = 0;
  bool summarises_ranges_;
  bool is_sampled_ = false;
  bool ended_ = false;
  bool window_opened_ = false;
  std::set<trace::StateKind> states_;
  std::map<std::uint32_t, TallyTable> gpu_work_;  // by device; the report adds them up
  TallyTable api_calls_;
  std::set<Operation> muted_;
  FailedCalls failed_calls_;
  std::vector<std::uint64_t>
      last_launches_;  // by symbol: its highest correlation id, unwrapped, or 0
  std::uint64_t last_launch_ = 0;
  UnifiedMemoryStatistics unified_memory_;
  std::map<std::uint32_t, UnifiedMemoryStatistics> unified_memory_by_device_;
  bool has_markers_ = false;
  bool has_marks_ = false;
  std::vector<std::unique_ptr<Analysis>> analyses_;
  bool forwards_kernels_and_calls_ = false;
  // Both buffer their latest events, which a report flushes.
  mutable attribution::Attribution attribution_;
  mutable WorkListeners nvtx_;
  std::map<std::pair<trace::ProblemKind, std::string>, std::uint64_t> problems_;
};

}  // namespace gprof_lite::analysis
