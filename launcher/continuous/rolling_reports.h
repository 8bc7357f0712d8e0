#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "launcher/continuous/monitor.h"
#include "launcher/output/profile_files.h"

namespace gprof_lite::launcher {

// One process's files in the folder of --rolling: a profile of the bursts of each period, and one
// for each full trace. A file that cannot be written is given up, and the next is tried.
class RollingReports {
 public:
  RollingReports(Monitor& monitor, const ReportFolder& folder)
      : monitor_(monitor), folder_(folder) {}

  // Every file begins with these.
  void add_header(const auto& event) {
    const auto add_to = [event](trace::EventSink& sink) { sink.add(event); };
    header_.emplace_back(add_to);
    for (File* file : {&sampled_, &trace_}) write(*file, add_to);
  }
  void add(const trace::Name& name);
  void add(const trace::ProcessStart& start) { start_ = start; }
  void add(const trace::BurstSettings& settings) { settings_ = settings; }
  void add(const trace::Bursts& bursts);
  void add(const trace::FullTrace& mark);
  void add(const trace::BurstCall& call);
  // GPU work and problems.
  void add(const auto& event) {
    is_helper_ = false;
    write(current(), [&event](trace::EventSink& sink) { sink.add(event); });
  }
  // No event follows.
  void finish();

 private:
  struct File {
    bool is_begun = false;
    std::string name;
    std::unique_ptr<PartialProfile> profile;  // null after an error
  };
  using Step = std::function<void(trace::EventSink&)>;

  File& current();
  void begin(File& file, ReportFolder::Kind kind, trace::Nanoseconds time);
  void write(File& file, const Step& step);
  void end(File& file, trace::Nanoseconds time);
  void attempt(File& file, const std::function<void(PartialProfile&)>& work);
  void give_up(File& file, const trace::ProfileError& error);

  Monitor& monitor_;
  const ReportFolder& folder_;
  std::vector<std::string> names_;
  std::vector<Step> header_;
  // Since the last sample was closed, and before that. Their work can come a sample later.
  std::vector<trace::BurstCall> calls_;
  std::vector<trace::BurstCall> earlier_calls_;
  trace::ProcessStart start_{};
  trace::BurstSettings settings_{};
  trace::Nanoseconds period_start_ = 0;
  trace::Nanoseconds latest_ = 0;
  bool is_helper_ = true;  // it has had nothing to report, so its files are not kept
  File sampled_;
  File trace_;
};

}  // namespace gprof_lite::launcher
