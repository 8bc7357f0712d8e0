// Applies a style's Trim to the rows, ranges, sections and events of a report.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/attribution/launch_index.h"
#include "analysis/merge/merger.h"
#include "reporters/print.h"

namespace gprof_lite::reporters {

// The rows to show, of those that run from the largest total down.
using RowList = std::vector<const Row*>;
RowList shown_rows(const RowList& rows, const Style& style);
RowList shown_rows(const std::vector<Row>& rows, const Style& style);

// A range is wanted for its own name or for that of one of its rows. Ranges stay together by thread
// and domain.
std::vector<const nvtx::Range*> shown_ranges(const ProcessReport& process, const Style& style);
std::vector<const merge::MergedRange*> shown_ranges(const merge::MergedReport& merged,
                                                    const Style& style);

// The style for the tables of that range.
Style style_within(std::string_view range, const Style& style);

// Applies --top, --sort and --filter to sections. Rows about kernels follow the summary's choice
// among the kernels that have such rows. Other rows of a table match by any of their texts, and
// --top counts them on each device. Series and trees stay whole, since a part would mislead.
class SectionTrim {
 public:
  // `kernels` are the summary's, in its order.
  SectionTrim(const std::vector<const Section*>& sections, const std::vector<Row>& kernels,
              bool in_summary_order, const Style& style);

  std::vector<SectionRow> shown_rows(const Section& section);
  // So far. A kernel counts once on each device.
  [[nodiscard]] std::size_t left_out_kernels() const { return left_out_kernels_.size(); }
  [[nodiscard]] std::size_t left_out_rows() const { return left_out_rows_; }

 private:
  const Style& style_;
  bool is_ranked_;
  std::map<std::string_view, std::size_t> positions_;  // of the kernels that are shown, by symbol
  std::set<std::pair<std::optional<std::uint32_t>, std::string_view>> left_out_kernels_;
  std::size_t left_out_rows_ = 0;
};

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
  std::unordered_map<std::string, bool> cache_;
  std::size_t cache_bytes_ = 0;
  std::string key_;
  std::uint64_t left_out_ = 0;
};

}  // namespace gprof_lite::reporters
