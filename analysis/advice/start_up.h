// Finds the time that CUDA took to start: the driver's, and that for each context.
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

  // For the first event of the first window: its time, and its name if it is a call. Returns
  // whether the window has been open since CUDA began to start, which it did until this event.
  bool began_with_driver(trace::Nanoseconds opened, trace::Nanoseconds time, std::string_view call);

  // How much of the call, from its start, made a context.
  trace::Nanoseconds hidden_in(const trace::ApiCall& call, std::string_view name);

  [[nodiscard]] std::string detail() const;

 private:
  const ProcessReport& process_;
  std::set<trace::CorrelationId> makers_;
  bool guesses_ = false;  // which call made the first context
  trace::Nanoseconds driver_ = 0;
  trace::Nanoseconds contexts_ = 0;
  std::uint64_t context_count_ = 0;
  std::set<std::string_view> hiding_places_;
};

}  // namespace gprof_lite::analysis::advice
