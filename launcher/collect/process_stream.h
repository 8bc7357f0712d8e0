#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "analysis/summary/process_statistics.h"
#include "launcher/collect/object_namer.h"
#include "launcher/collect/window_filter.h"
#include "launcher/continuous/process_monitor.h"
#include "launcher/kernel_lines/line_resolver.h"
#include "launcher/output/profile_files.h"
#include "launcher/stacks/resolver.h"
#include "trace/wire.h"

namespace gprof_lite::launcher {

// One process's events, from bytes to its statistics and, if one is wanted, its profile.
class ProcessStream {
 public:
  // What all the processes of a run share.
  struct Setup {
    const ObjectPatterns& patterns;
    const ProfileFiles* files;  // null when the statistics are enough
    Monitor* monitor;           // null without --continuous
    analysis::Request request;
    bool takes_stacks;
    bool finds_kernel_lines;
    bool delayed;  // by --delay
    trace::Nanoseconds origin;
    std::function<void(std::uint32_t pid, const std::string& command)> on_tracing;
    std::function<void()> on_window;  // a process has both a GPU and its first window
    std::function<void(std::uint32_t pid, const analysis::Warning&)> on_urgent_warning;
  };

  explicit ProcessStream(const Setup& setup);

  // Throws trace::WireError, whose text then goes to set_bad_data(). No more bytes may follow.
  void feed(trace::Bytes bytes);
  void set_bad_data(std::string what) { bad_data_ = std::move(what); }
  // See PartialProfile::keep_safe().
  void keep_profile_safe(std::size_t event_bytes);

  [[nodiscard]] std::uint64_t events() const { return events_; }
  // The latest event is CaughtUp, so nothing is missing if the process has stopped sending.
  [[nodiscard]] bool is_caught_up() const { return caught_up_ != 0; }
  [[nodiscard]] bool lacks_end() const { return !statistics_.ended() && !bad_data_; }
  // Adds how the stream ended. How the run ended is added to the report and the profile later.
  void end(const std::optional<trace::Problem>& why_unfinished, bool duration_is_up);
  void finish_profile();

  [[nodiscard]] const analysis::ProcessStatistics& statistics() const { return statistics_; }
  [[nodiscard]] analysis::Warning why_never_started() const;
  // Null if none was wanted, or with profile_error() if it could not be written.
  PartialProfile* profile() { return profile_.get(); }
  [[nodiscard]] const std::optional<std::string>& profile_error() const { return profile_error_; }

  // For the decoder.
  template <class Event>
  void add(const Event& event) {
    if (is_plain_) return take(event);
    Event translated = event;
    names_.translate(translated);
    if (resolver_) resolver_->translate(translated);
    take(translated);
  }

 private:
  // Takes what the resolvers add to the stream.
  struct Resolved final : trace::EventSink {
    explicit Resolved(ProcessStream& to) : stream(to) {}
    using EventSink::add;
    void add(const trace::Name& name) override { stream.record(name); }
    void add(const trace::Frame& frame) override { stream.record(frame); }
    void add(const trace::StackSample& sample) override { stream.record(sample); }
    void add(const trace::KernelLine& line) override { stream.record(line); }
    void add(const trace::LineSamples& samples) override { stream.record(samples); }
    void add(const trace::Problem& problem) override { stream.record(problem); }
    ProcessStream& stream;
  };

  template <class Event>
  void take(const Event& event) {
    caught_up_ = 0;
    ++events_;
    if constexpr (std::is_same_v<Event, trace::CaughtUp>) {
      caught_up_ = event.time;
    } else if constexpr (std::is_same_v<Event, trace::UnifiedMemory>) {
      windows_.add(event);
    } else if constexpr (std::is_same_v<Event, trace::ObjectName>) {
      namer_.add(event);
    } else if constexpr (std::is_same_v<Event, trace::Problem>) {
      add_problem(event);
    } else if constexpr (std::is_same_v<Event, trace::ProcessStart>) {
      start(event);
    } else if constexpr (requires { resolver_->add(event); }) {
      if (resolver_) resolver_->add(event);
    } else if constexpr (requires { lines_->add(event); }) {
      if (lines_) lines_->add(event);
    } else {
      record(event);
    }
    if constexpr (requires { event.queue, event.time.end; }) {
      windows_.note_gpu_work(event.time);
      namer_.note_gpu_work(event.queue);
    }
    if constexpr (std::is_same_v<Event, trace::CounterValue>) {
      if (lines_) lines_->on_counted(event.kernel);
    }
    if constexpr (std::is_same_v<Event, trace::Window>) windows_.add(event);
    if constexpr (std::is_same_v<Event, trace::ProcessStart>) namer_.add(event);
    if constexpr (std::is_same_v<Event, trace::DriverReady>) {
      setup_.on_tracing(statistics_.pid(), statistics_.command());
    }
    if constexpr (std::is_same_v<Event, trace::DriverReady> ||
                  std::is_same_v<Event, trace::Window>) {
      if (setup_.on_window && statistics_.profiled()) setup_.on_window();
    }
  }

  template <class Event>
  void record(const Event& event) {
    if (monitor_ && !monitor_->add(event)) return;
    static_cast<trace::EventSink&>(statistics_).add(event);
    if constexpr (std::is_same_v<Event, trace::Name>) {
      if (!statistics_.started()) early_names_.emplace_back(event.text);
    }
    if (profile_) try_write([&] { profile_->writer().add(event); });
  }

  // A profile that cannot be written is abandoned, and the statistics continue.
  template <class Step>
  void try_write(const Step& step) {
    try {
      step();
    } catch (const trace::ProfileError& error) {
      profile_error_ = error.what();
      profile_.reset();
    }
  }

  void add_problem(const trace::Problem& problem);
  void start(const trace::ProcessStart& start);

  const Setup& setup_;
  trace::Decoder decoder_;
  WindowFilter windows_;
  ObjectNamer namer_;
  analysis::ProcessStatistics statistics_;
  Resolved resolved_{*this};
  AddedNames names_{resolved_, statistics_};
  std::unique_ptr<stacks::Resolver> resolver_;  // null without call stacks
  std::unique_ptr<kernel_lines::LineResolver> lines_;
  std::unique_ptr<ProcessMonitor> monitor_;
  bool is_plain_;  // it has neither resolver
  std::uint64_t events_ = 0;
  trace::Nanoseconds caught_up_ = 0;  // the time of CaughtUp, if that was the latest event
  std::optional<std::string> bad_data_;
  std::vector<std::string> early_names_;  // a profile's name needs the pid, which comes after these
  std::unique_ptr<PartialProfile> profile_;
  std::optional<std::string> profile_error_;
};

}  // namespace gprof_lite::launcher
