#include "reporters/trimmed_rows.h"

#include <algorithm>
#include <map>

#include "analysis/names.h"

namespace gprof_lite::reporters {
namespace {

Trim::Candidate candidate_with(std::string_view name, bool wanted, const Durations& time) {
  return {name, wanted, time.count(), time.total(), time.count() > 0 ? time.min() : 0, time.max()};
}

// `tables` is a Tables or a MergedTables.
bool has_a_match(const auto& tables, const Style& style) {
  return std::ranges::any_of(
      std::initializer_list{&tables.kernels, &tables.copies, &tables.api_calls},
      [&](const auto* rows) { return !shown_rows(*rows, style).empty(); });
}

// The ranges come in groups, each under a heading of its own.
template <class AnyRange>
std::vector<const AnyRange*> trim_ranges(const std::vector<const AnyRange*>& ranges,
                                         const Style& style, const auto& time_of,
                                         const auto& tables_of, const auto& group_of) {
  Trim trim = style.trim;
  const bool reorders = !trim.sort_key().empty();
  if (!trim.drops_rows() && !reorders) return ranges;
  if (!reorders) trim.sort_by("time");

  std::vector<Trim::Candidate> candidates;
  std::vector<std::size_t> places;  // of the group's first range, if --sort orders the group
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const AnyRange& range = *ranges[index];
    const std::string_view name = or_unnamed(range.name);
    candidates.push_back(candidate_with(
        name, trim.matches(name) || has_a_match(tables_of(range), style), time_of(range)));
    const bool joins = reorders && index > 0 && group_of(range) == group_of(*ranges[index - 1]);
    places.push_back(joins ? places.back() : index);
  }
  std::multimap<std::size_t, const AnyRange*> by_place;
  for (const std::size_t index : trim.choose(candidates))
    by_place.emplace(places[index], ranges[index]);
  std::vector<const AnyRange*> shown;
  shown.reserve(by_place.size());
  for (const auto& [place, range] : by_place) shown.push_back(range);
  return shown;
}

}  // namespace

Trim::Candidate candidate_of(const Row& row, const Style& style) {
  const std::string& name = row.shown_name(style.demangle);
  return candidate_with(name, style.trim.matches(name), row.durations);
}

std::vector<const nvtx::Range*> shown_ranges(const ProcessReport& process, const Style& style) {
  if (!process.nvtx) return {};
  using nvtx::Range;
  return trim_ranges(
      process.nvtx->ranges, style,
      [](const Range& range) -> const Durations& { return range.durations; },
      [&](const Range& range) { return process.tables(range.work); },
      [](const Range& range) { return std::pair(range.thread, range.domain); });
}

std::vector<const merge::MergedRange*> shown_ranges(const merge::MergedReport& merged,
                                                    const Style& style) {
  using merge::MergedRange;
  return trim_ranges(
      merged.ranges.sorted(), style,
      [](const MergedRange& range) -> const Durations& { return range.time.tally.durations; },
      [&](const MergedRange& range) { return merged.names.tables(range.work); },
      [](const MergedRange& range) { return std::string_view(range.domain); });
}

Style style_within(std::string_view range, const Style& style) {
  Style inner = style;
  inner.trim = style.trim.within(range);
  return inner;
}

bool EventFilter::matches(std::string_view text, bool is_symbol) {
  key_.assign(text) += is_symbol ? 's' : 'n';
  if (const auto known = answers_.find(key_); known != answers_.end()) return known->second;
  // Every range may have a new name.
  constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  constexpr std::size_t kEntryBytes = 96;
  answer_bytes_ += kEntryBytes + key_.size();
  if (answer_bytes_ > kMaxBytes) {
    answers_.clear();
    answer_bytes_ = 0;
  }
  return answers_[key_] = is_symbol ? trim_.matches(kernel_name(std::string(text), demangle_))
                                    : trim_.matches(text);
}

bool EventFilter::launched_a_match(trace::CorrelationId correlation) {
  const std::string_view symbol = launches_->kernel_of(correlation);
  return !symbol.empty() && matches(symbol, true);
}

bool EventFilter::count(bool kept) {
  if (!kept) ++left_out_;
  return kept;
}

}  // namespace gprof_lite::reporters
