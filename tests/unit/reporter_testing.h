// Builds small runs for the reporters' tests, and prints them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "analysis/summary/process_statistics.h"
#include "reporters/print.h"

namespace gprof_lite::reporters {

inline const Views kSummary = {.gpu_summary = true, .api_summary = true};
inline const Views kTraces = {.gpu_trace = true, .api_trace = true};
inline constexpr trace::ApiFunction kMalloc = {20, trace::ApiLayer::runtime};
inline constexpr trace::ApiFunction kLaunch = {211, trace::ApiLayer::runtime};
inline constexpr trace::Queue kQueue = {0, 1, 7};
inline constexpr trace::NameId kKernel = 2;

using Script = std::function<void(trace::EventSink&)>;

// A process with one GPU and one kernel.
class ScriptedProcess final : public trace::EventSource {
 public:
  ScriptedProcess(Script script, std::string symbol)
      : script_(std::move(script)), symbol_(std::move(symbol)) {}

  void replay(trace::EventSink& sink) override {
    sink.add(trace::Name{"GPU"});
    sink.add(trace::Name{symbol_});
    sink.add(trace::ProcessStart{.pid = 7, .rank = trace::kNoRank});
    sink.add(trace::DriverReady{1});
    sink.add(trace::Device{.id = 0, .name = 1});
    sink.add(trace::Window{.open = 1});
    script_(sink);
  }

 private:
  Script script_;
  std::string symbol_;
};

inline ProcessReport report_of(Script script, std::string symbol = "k") {
  auto events = std::make_shared<ScriptedProcess>(std::move(script), std::move(symbol));
  ProcessStatistics statistics;
  events->replay(statistics);
  ProcessReport report = statistics.report();
  report.events = events;
  return report;
}

inline std::string text_of(const ProcessReport& report, const Views& views = kSummary,
                           const Style& style = {}) {
  std::string text;
  print_text(report, report.pid, views, style, [&](std::string_view piece) { text += piece; });
  return text;
}

inline std::string json_of(const ProcessReport& report, const Views& views = kSummary,
                           const Style& style = {}) {
  std::string text;
  print_json({.origin = 100, .processes = {report}}, views, style,
             [&](std::string_view piece) { text += piece; });
  return text;
}

inline trace::Marker range_start(trace::Nanoseconds time, std::uint32_t id, std::string_view name,
                                 std::uint32_t thread = 1) {
  return {time, name, id, thread, trace::kNoName, trace::MarkerKind::range_start};
}

inline trace::Marker range_end(trace::Nanoseconds time, std::uint32_t id,
                               std::uint32_t thread = 1) {
  return {time, "", id, thread, trace::kNoName, trace::MarkerKind::range_end};
}

inline trace::ApiCall launch(trace::Nanoseconds time, trace::CorrelationId id,
                             std::uint32_t thread = 1) {
  return {{time, time + 2}, kLaunch, thread, id};
}

inline trace::DetailedKernel kernel(trace::Nanoseconds time, trace::CorrelationId id,
                                    trace::Nanoseconds duration = 5) {
  return {{{time, time + duration}, kQueue, id, kKernel, {2, 1, 1}, {32, 1, 1}, 16}};
}

}  // namespace gprof_lite::reporters
