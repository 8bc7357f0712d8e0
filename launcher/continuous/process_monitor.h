#pragma once

#include <optional>

#include "analysis/bursts/sample.h"
#include "launcher/continuous/rolling_reports.h"

namespace gprof_lite::launcher {

// Passes one sampled process's events on to the Monitor's counters and to its rolling reports.
class ProcessMonitor {
 public:
  // `names` must have had each name before this has an event with it.
  ProcessMonitor(Monitor& monitor, const analysis::NameTable& names);

  // False for the work of a full trace, which must stay out of the estimates.
  template <class Event>
  bool add(const Event& event) {
    if constexpr (requires { take(event); }) take(event);
    return !in_full_trace_ ||
           !(std::is_base_of_v<trace::Kernel, Event> || std::is_base_of_v<trace::Copy, Event> ||
             std::is_same_v<trace::Memset, Event> || std::is_same_v<trace::BurstCall, Event>);
  }
  void finish();

 private:
  void take(const trace::Name& name);
  void take(const trace::ProcessStart& start);
  void take(const trace::Job& job);
  void take(const trace::DriverReady& ready);
  void take(const trace::Device& device);
  void take(const trace::BurstSettings& settings);
  void take(const trace::Bursts& bursts);
  void take(const trace::FullTrace& mark);
  void take(const trace::Frame& frame);
  void take(const trace::BurstCall& call);
  void take(const trace::Kernel& kernel) { take_work(kernel); }
  void take(const trace::DetailedKernel& kernel) { take_work(kernel); }
  void take(const trace::Copy& copy) { take_work(copy); }
  void take(const trace::PeerCopy& copy) { take_work(copy); }
  void take(const trace::Memset& memset) { take_work(memset); }
  void take(const trace::Problem& problem);
  void take(const trace::FailedCall& call);

  void take_work(const auto& work) {
    if (!in_full_trace_) sample_.add(work);
    if (reports_) reports_->add(work);
  }
  void count_problem();

  Monitor& monitor_;
  const analysis::NameTable& names_;
  std::optional<RollingReports> reports_;
  analysis::bursts::SampleBuilder sample_;
  std::string rank_;
  std::map<std::uint32_t, std::string> uuids_;
  std::set<std::uint32_t> used_gpus_;
  bool in_full_trace_ = false;
};

}  // namespace gprof_lite::launcher
