// Finds the time that CUDA took to start: initialising the driver, and creating each context.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "analysis/report.h"

namespace gprof_lite::analysis::advice {

class StartUp {
 public:
  explicit StartUp(const ProcessReport& process) : process_(process) {}

  void add(const trace::Stream& stream);
  void on_first_window(const trace::Window& window) {
    from_start_ = window.open == trace::Window::kFromStart;
  }

  // Takes the time of the first window's first event, and its name if it is a call. Returns whether
  // tracing was on from the start of CUDA, in which case driver start-up lasted until that event.
  bool began_with_driver(trace::Nanoseconds opened, trace::Nanoseconds time, std::string_view call);

  // How much of the call, from its start, was spent creating a context.
  trace::Nanoseconds context_creation_time(const trace::ApiCall& call, std::string_view name);

  [[nodiscard]] std::string detail() const;

 private:
  const ProcessReport& process_;
  std::set<trace::CorrelationId> context_calls_;  // that created a context
  bool must_guess_ = false;                       // which call created the first context
  bool from_start_ = false;
  trace::Nanoseconds driver_ = 0;
  trace::Nanoseconds contexts_ = 0;
  std::uint64_t context_count_ = 0;
  std::set<std::string_view> call_names_;
};

}  // namespace gprof_lite::analysis::advice
