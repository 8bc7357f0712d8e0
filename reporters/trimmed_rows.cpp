#include "reporters/trimmed_rows.h"

#include <algorithm>
#include <array>

namespace gprof_lite::reporters {
namespace {

Trim::Candidate candidate_with(std::string_view name, bool wanted, const Durations& time) {
  return {name, wanted, time.count(), time.total(), time.count() > 0 ? time.min() : 0, time.max()};
}

bool has_a_match(const Tables& tables, const Style& style) {
  return std::ranges::any_of(std::array{&tables.kernels, &tables.copies, &tables.api_calls},
                             [&](const auto* rows) { return !shown_rows(*rows, style).empty(); });
}

// The ranges come in groups, each under a heading of its own.
template <class AnyRange>
std::vector<const AnyRange*> trim_ranges(const std::vector<const AnyRange*>& ranges,
                                         const Summary& summary, const Style& style,
                                         const auto& group_of) {
  Trim trim = style.trim.of_ranges();
  const bool reorders = !trim.sort_key().empty();
  if (!trim.drops_rows() && !reorders) return ranges;
  if (!reorders) trim.sort_by("time");

  std::vector<Trim::Candidate> candidates;
  std::vector<std::size_t> positions;  // of the group's first range, if --sort orders the group
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const AnyRange& range = *ranges[index];
    const std::string_view name = or_unnamed(range.name);
    candidates.push_back(candidate_with(name,
                                        trim.matches(name) ||
                                            has_a_match(summary.tables(range.work), style) ||
                                            has_a_match(summary.tables(range.inferred), style),
                                        range.durations));
    const bool joins = reorders && index > 0 && group_of(range) == group_of(*ranges[index - 1]);
    positions.push_back(joins ? positions.back() : index);
  }
  std::multimap<std::size_t, const AnyRange*> by_position;
  for (const std::size_t index : trim.choose(candidates))
    by_position.emplace(positions[index], ranges[index]);
  std::vector<const AnyRange*> shown;
  shown.reserve(by_position.size());
  for (const auto& [position, range] : by_position) shown.push_back(range);
  return shown;
}

}  // namespace

RowList shown_rows(const RowList& rows, const Style& style) {
  std::vector<Trim::Candidate> candidates;
  for (const Row* row : rows) {
    const std::string& name = row->shown_name(style.demangle);
    candidates.push_back(candidate_with(name, style.trim.matches(name), row->durations));
  }
  RowList shown;
  for (const std::size_t index : style.trim.choose(candidates)) shown.push_back(rows[index]);
  return shown;
}

RowList shown_rows(const std::vector<Row>& rows, const Style& style) {
  RowList all;
  for (const Row& row : rows) all.push_back(&row);
  return shown_rows(all, style);
}

std::vector<const nvtx::Range*> shown_ranges(const ProcessReport& process, const Style& style) {
  if (!process.nvtx) return {};
  return trim_ranges(process.nvtx->ranges, process, style,
                     [](const auto& range) { return std::pair(range.thread, range.domain); });
}

std::vector<const merge::MergedRange*> shown_ranges(const merge::MergedReport& merged,
                                                    const Style& style) {
  return trim_ranges(merged.ranges.sorted(), merged, style,
                     [](const auto& range) { return std::string_view(range.domain); });
}

Style style_within(std::string_view range, const Style& style) {
  Style inner = style;
  inner.trim = style.trim.within(range);
  return inner;
}

SectionTrim::SectionTrim(const std::vector<const Section*>& sections,
                         const std::vector<Row>& kernels, bool in_summary_order, const Style& style)
    : style_(style),
      is_ranked_(in_summary_order || style.trim.top || !style.trim.sort_key().empty()) {
  std::set<std::string_view> symbols;
  for (const Section* section : sections) {
    for (const SectionRow& row : section->visible_rows()) {
      if (row.scope.kernel) symbols.insert(row.scope.kernel->symbol);
    }
  }
  RowList with_rows;
  for (const Row& kernel : kernels) {
    if (symbols.contains(kernel.mangled_name)) with_rows.push_back(&kernel);
  }
  for (const Row* kernel : reporters::shown_rows(with_rows, style)) {
    positions_.emplace(kernel->mangled_name, positions_.size());
  }
}

std::vector<SectionRow> SectionTrim::shown_rows(const Section& section) {
  const Trim& trim = style_.trim;
  std::vector<SectionRow> rows = section.visible_rows();
  if (section.info().shape != SectionInfo::Shape::table || section.info().keeps_all_rows)
    return rows;
  std::multimap<std::pair<std::optional<std::uint32_t>, std::size_t>, SectionRow> shown;
  std::map<std::optional<std::uint32_t>, std::size_t> matches_by_device;
  const auto matches = [&](const SectionCell& cell) {
    return cell.unit == Unit::text && trim.matches(cell.text());
  };
  for (SectionRow& row : rows) {
    std::size_t position = 0;
    if (const KernelName* kernel = row.scope.kernel.get()) {
      const auto found = positions_.find(kernel->symbol);
      const bool is_cut = trim.top && found == positions_.end();
      if (is_cut || !trim.matches(kernel->shown(style_.demangle))) {
        left_out_kernels_.emplace(row.scope.device, kernel->symbol);
        continue;
      }
      if (is_ranked_) position = found != positions_.end() ? found->second : positions_.size();
    } else if ((trim.filters() && std::ranges::none_of(row.cells, matches)) ||
               ++matches_by_device[row.scope.device] > trim.top.value_or(SIZE_MAX)) {
      continue;
    }
    shown.emplace(std::pair(row.scope.device, position), std::move(row));
  }
  left_out_rows_ += rows.size() - shown.size();
  rows.clear();
  for (auto& [position, row] : shown) rows.push_back(std::move(row));
  return rows;
}

bool EventFilter::matches(std::string_view text, bool is_symbol) {
  key_.assign(text) += is_symbol ? 's' : 'n';
  if (const auto known = cache_.find(key_); known != cache_.end()) return known->second;
  // Every range may have a new name.
  constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  constexpr std::size_t kEntryBytes = 96;
  cache_bytes_ += kEntryBytes + key_.size();
  if (cache_bytes_ > kMaxBytes) {
    cache_.clear();
    cache_bytes_ = 0;
  }
  return cache_[key_] = is_symbol ? trim_.matches(kernel_name(std::string(text), demangle_))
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
