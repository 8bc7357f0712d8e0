#include "launcher/continuous/process_monitor.h"

#include "analysis/warnings.h"

namespace gprof_lite::launcher {

ProcessMonitor::ProcessMonitor(Monitor& monitor, const analysis::NameTable& names)
    : monitor_(monitor), names_(names) {
  if (const ReportFolder* folder = monitor.folder()) reports_.emplace(monitor, *folder);
}

void ProcessMonitor::take(const trace::Name& name) {
  if (reports_) reports_->add(name);
}

void ProcessMonitor::take(const trace::ProcessStart& start) {
  if (start.rank != trace::kNoRank) rank_ = std::to_string(start.rank);
  if (reports_) reports_->add(start);
}

void ProcessMonitor::take(const trace::Job& job) {
  if (reports_) reports_->add_header(job);
}

void ProcessMonitor::take(const trace::DriverReady& ready) {
  if (reports_) reports_->add_header(ready);
}

void ProcessMonitor::take(const trace::Device& device) {
  const bool is_new = uuids_.try_emplace(device.id, analysis::gpu_uuid(device.uuid)).second;
  if (reports_ && is_new) reports_->add_header(device);
}

void ProcessMonitor::take(const trace::BurstSettings& settings) {
  if (reports_) reports_->add(settings);
}

// A GPU has series from the first sample that has work on it, so a helper process has none.
void ProcessMonitor::take(const trace::Bursts& bursts) {
  analysis::bursts::GpuSamples gpus = sample_.close(bursts);
  for (const auto& [device, sample] : gpus) used_gpus_.insert(device);
  monitor_.update_counters([&](analysis::bursts::Counters& counters) {
    for (const std::uint32_t device : used_gpus_)
      counters.add({rank_, std::to_string(device), uuids_[device]}, bursts, gpus[device], names_);
  });
  if (reports_) reports_->add(bursts);
}

void ProcessMonitor::take(const trace::FullTrace& mark) {
  in_full_trace_ = mark.begins != 0;
  if (reports_) reports_->add(mark);
}

void ProcessMonitor::take(const trace::Frame& frame) {
  if (reports_) reports_->add_header(frame);
}

void ProcessMonitor::take(const trace::BurstCall& call) {
  if (reports_ && !in_full_trace_) reports_->add(call);
}

void ProcessMonitor::take(const trace::Problem& problem) {
  if (analysis::warnings::for_problem(problem.kind, problem.text, problem.count).makes_incomplete)
    count_problem();
  if (reports_) reports_->add(problem);
}

void ProcessMonitor::take(const trace::FailedCall& call) {
  if (trace::is_kernel_fault(call.result)) count_problem();
  if (reports_) reports_->add(call);
}

void ProcessMonitor::count_problem() {
  monitor_.update_counters([this](auto& counters) { counters.add_problem(rank_); });
}

void ProcessMonitor::finish() {
  if (reports_) reports_->finish();
}

}  // namespace gprof_lite::launcher
