#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "analysis/summary/process_statistics.h"
#include "base/descriptor.h"
#include "launcher/collect/object_namer.h"
#include "launcher/collect/window_filter.h"
#include "launcher/output/profile_files.h"
#include "trace/settings.h"
#include "trace/wire.h"

namespace gprof_lite::launcher {

// One process's connection, from bytes to its statistics and, if one is wanted, its profile.
class ProcessStream {
 public:
  // What all the processes of a run share.
  struct Setup {
    const ObjectPatterns& patterns;
    const ProfileFiles* files;  // null when the statistics are enough
    analysis::Request request;
    bool delayed;  // by --delay
    std::function<void(const analysis::ProcessStatistics&)> on_tracing;
    std::function<void()> on_window;  // a process has both a GPU and its first window
    std::function<void(std::uint32_t pid, const analysis::Warning&)> on_urgent_warning;
  };

  ProcessStream(Descriptor socket, const Setup& setup);

  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }
  void read_some(std::span<std::byte> buffer);

  void send_command(trace::Command command);
  // Its pid from the kernel, or 0. The pid that it sent may be false, or from another namespace.
  [[nodiscard]] pid_t peer() const { return peer_; }
  // Whether it closed without sending ProcessEnd, as happens when the process calls exec.
  [[nodiscard]] bool may_have_been_replaced() const {
    return !is_open() && (caught_up_ != 0 || !statistics_.ended());
  }

  // Adds how the stream and the run ended, and completes the profile.
  void finish(const trace::RunEnd& run, bool any_was_profiled);

  [[nodiscard]] const analysis::ProcessStatistics& statistics() const { return statistics_; }
  [[nodiscard]] const std::optional<std::string>& bad_data() const { return bad_data_; }
  // Null if none was wanted, or with profile_error() if it could not be written.
  PartialProfile* profile() { return profile_.get(); }
  void drop_profile() { profile_.reset(); }
  [[nodiscard]] const std::optional<std::string>& profile_error() const { return profile_error_; }

  // For the decoder.
  template <class Event>
  void add(const Event& event) {
    caught_up_ = 0;
    if constexpr (std::is_same_v<Event, trace::CaughtUp>) {
      caught_up_ = event.time;
    } else if constexpr (std::is_same_v<Event, trace::UnifiedMemory>) {
      windows_.add(event);
    } else if constexpr (std::is_same_v<Event, trace::ObjectName>) {
      namer_.add(event);
    } else if constexpr (std::is_same_v<Event, trace::Problem>) {
      add_problem(event);
    } else {
      if constexpr (std::is_same_v<Event, trace::ProcessStart>) start_profile(event.pid);
      record(event);
    }
    if constexpr (requires { event.queue, event.time.end; }) {
      windows_.note_gpu_work(event.time);
      namer_.note_gpu_work(event.queue);
    }
    if constexpr (std::is_same_v<Event, trace::Window>) windows_.add(event);
    if constexpr (std::is_same_v<Event, trace::ProcessStart>) namer_.add(event);
    if constexpr (std::is_same_v<Event, trace::DriverReady>) setup_.on_tracing(statistics_);
    if constexpr (std::is_same_v<Event, trace::DriverReady> ||
                  std::is_same_v<Event, trace::Window>) {
      if (setup_.on_window && statistics_.profiled()) setup_.on_window();
    }
  }

 private:
  template <class Event>
  void record(const Event& event) {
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
  void start_profile(std::uint32_t pid);

  Descriptor socket_;
  pid_t peer_ = peer_of(socket_.get()).pid;
  const Setup& setup_;
  trace::Decoder decoder_;
  WindowFilter windows_;
  ObjectNamer namer_;
  analysis::ProcessStatistics statistics_;
  trace::Nanoseconds caught_up_ = 0;  // the time of CaughtUp, if that was the latest event
  bool asked_to_finish_ = false;
  std::optional<std::string> bad_data_;
  std::vector<std::string> early_names_;  // a profile's name needs the pid, which comes after these
  std::unique_ptr<PartialProfile> profile_;
  std::optional<std::string> profile_error_;
};

}  // namespace gprof_lite::launcher
