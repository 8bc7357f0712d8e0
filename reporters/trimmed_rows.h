// Applies a style's Trim to the rows, ranges and events of a report.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/launch_index.h"
#include "analysis/merge/merger.h"
#include "reporters/print.h"

namespace gprof_lite::reporters {

Trim::Candidate candidate_of(const Row& row, const Style& style);

// Of a table that runs from the largest total down.
template <class AnyRow>
std::vector<const AnyRow*> shown_rows(const std::vector<AnyRow>& rows, const Style& style) {
  std::vector<Trim::Candidate> candidates;
  candidates.reserve(rows.size());
  for (const Row& row : rows) candidates.push_back(candidate_of(row, style));
  std::vector<const AnyRow*> shown;
  for (const std::size_t index : style.trim.choose(candidates)) shown.push_back(&rows[index]);
  return shown;
}

// A range is wanted for its own name or for that of one of its rows. Ranges stay together by thread
// and domain.
std::vector<const nvtx::Range*> shown_ranges(const ProcessReport& process, const Style& style);
std::vector<const merge::MergedRange*> shown_ranges(const merge::MergedReport& merged,
                                                    const Style& style);

// For the tables of that range.
Style style_within(std::string_view range, const Style& style);

// Applies --filter to the rows of a trace, and caches the result for each name.
class EventFilter {
 public:
  // Under --filter this replays the events, so construct it outside a replay.
  EventFilter(trace::EventSource& events, const Style& style)
      : EventFilter(style.trim.filters() ? attribution::LaunchIndex::of(events) : nullptr, style) {}
  EventFilter(std::shared_ptr<attribution::LaunchIndex> launches, const Style& style)
      : launches_(std::move(launches)), trim_(style.trim), demangle_(style.demangle) {}

  // Each counts the row if it is not kept. A call is also kept for the kernel that it launched.
  bool keeps(std::string_view name) { return !trim_.filters() || count(matches(name, false)); }
  bool keeps_kernel(std::string_view symbol) {
    return !trim_.filters() || count(matches(symbol, true));
  }
  bool keeps_call(std::string_view function, trace::CorrelationId correlation) {
    return !trim_.filters() || count(matches(function, false) || launched_a_match(correlation));
  }

  [[nodiscard]] std::uint64_t left_out() const { return left_out_; }

 private:
  bool matches(std::string_view text, bool is_symbol);
  bool launched_a_match(trace::CorrelationId correlation);
  bool count(bool kept);

  std::shared_ptr<attribution::LaunchIndex> launches_;
  Trim trim_;
  bool demangle_;
  std::unordered_map<std::string, bool> answers_;
  std::size_t answer_bytes_ = 0;
  std::string key_;
  std::uint64_t left_out_ = 0;
};

}  // namespace gprof_lite::reporters
