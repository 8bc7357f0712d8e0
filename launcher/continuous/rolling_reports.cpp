#include "launcher/continuous/rolling_reports.h"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/clock.h"

namespace gprof_lite::launcher {

void RollingReports::add(const trace::Name& name) {
  names_.emplace_back(name.text);
  for (File* file : {&sampled_, &trace_})
    write(*file, [&name](trace::EventSink& sink) { sink.add(name); });
}

RollingReports::File& RollingReports::current() {
  if (trace_.is_begun) return trace_;
  if (!sampled_.is_begun) {
    period_start_ = latest_ != 0 ? latest_ : start_.time;
    begin(sampled_, ReportFolder::Kind::sampled, period_start_);
    write(sampled_, [this](trace::EventSink& sink) {
      for (const trace::BurstCall& call : earlier_calls_) sink.add(call);
    });
  }
  return sampled_;
}

void RollingReports::add(const trace::BurstCall& call) {
  calls_.push_back(call);
  write(current(), [&call](trace::EventSink& sink) { sink.add(call); });
}

// A report ends with a whole sample.
void RollingReports::add(const trace::Bursts& bursts) {
  write(current(), [&bursts](trace::EventSink& sink) { sink.add(bursts); });
  latest_ = bursts.time;
  earlier_calls_ = std::exchange(calls_, {});
  bool is_large = false;
  attempt(sampled_, [&](PartialProfile& profile) {
    profile.keep_safe(sizeof bursts);
    std::error_code unknown;
    is_large = std::filesystem::file_size(profile.path(), unknown) > folder_.max_report_bytes() &&
               !unknown;
  });
  // If the clock was set back, the difference wraps around, and the period ends.
  const auto period = static_cast<trace::Nanoseconds>(monitor_.options().rolling_period.count());
  if (is_large || bursts.time - period_start_ >= period) end(sampled_, bursts.time);
}

void RollingReports::add(const trace::FullTrace& mark) {
  end(trace_, mark.time);
  if (mark.begins != 0) begin(trace_, ReportFolder::Kind::trace, mark.time);
}

void RollingReports::finish() {
  end(trace_, wall_clock());
  end(sampled_, wall_clock());
}

void RollingReports::begin(File& file, ReportFolder::Kind kind, trace::Nanoseconds time) {
  file = {true, folder_.name_for(time, start_.pid, kind)};
  try {
    file.profile = std::make_unique<PartialProfile>(file.name, start_.pid, true, false);
  } catch (const trace::ProfileError& error) {
    return give_up(file, error);
  }
  write(file, [&](trace::EventSink& sink) {
    for (const std::string& name : names_) sink.add(trace::Name{name});
    trace::ProcessStart start = start_;
    start.time = time;
    sink.add(start);
    if (kind == ReportFolder::Kind::sampled) sink.add(settings_);
    for (const Step& step : header_) step(sink);
    sink.add(trace::Window{time, trace::Window::kOpened});
    sink.add(trace::RunEnd{time, trace::RunEnd::kStillRunning, 0});
  });
}

void RollingReports::write(File& file, const Step& step) {
  attempt(file, [&step](PartialProfile& profile) { step(profile.writer()); });
}

void RollingReports::end(File& file, trace::Nanoseconds time) {
  if (is_helper_) file.profile.reset();
  attempt(file, [&](PartialProfile& profile) {
    profile.writer().add(trace::ProcessEnd{time});
    profile.finish();
    if (!profile.rename_to(file.name, false)) throw trace::ProfileError("it exists.");
    folder_.prune(file.name);
    if (&file == &trace_) monitor_.say({"", "Saved a full trace: " + file.name});
  });
  file = {};
}

void RollingReports::attempt(File& file, const std::function<void(PartialProfile&)>& work) {
  try {
    if (file.profile) work(*file.profile);
  } catch (const trace::ProfileError& error) {
    give_up(file, error);
  }
}

void RollingReports::give_up(File& file, const trace::ProfileError& error) {
  file.profile.reset();
  monitor_.say({"rolling_report_lost",
                fmt::format("A rolling report is lost, and later ones may be: cannot write {}: {}",
                            file.name, error.what())});
}

}  // namespace gprof_lite::launcher
