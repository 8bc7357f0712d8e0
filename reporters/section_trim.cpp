#include "reporters/section_trim.h"

#include <algorithm>

#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters {

SectionTrim::SectionTrim(const std::vector<const Section*>& sections,
                         const std::vector<const Row*>& kernels, bool in_summary_order,
                         const Style& style)
    : style_(style),
      is_ranked_(in_summary_order || style.trim.top || !style.trim.sort_key().empty()) {
  std::set<std::string_view> symbols;
  for (const Section* section : sections) {
    for (const SectionRow& row : section->visible_rows()) {
      if (row.scope.kernel) symbols.insert(row.scope.kernel->symbol);
    }
  }
  std::vector<Trim::Candidate> candidates;
  for (const Row* kernel : kernels) {
    candidates.push_back(candidate_of(*kernel, style));
    if (!symbols.contains(kernel->mangled_name)) candidates.back().wanted = false;
  }
  for (const std::size_t index : style.trim.choose(candidates)) {
    places_.emplace(kernels[index]->mangled_name, places_.size());
  }
}

std::vector<SectionRow> SectionTrim::shown_rows(const Section& section) {
  const Trim& trim = style_.trim;
  std::vector<SectionRow> rows = section.visible_rows();
  if (section.info().shape != SectionInfo::Shape::table) return rows;
  std::multimap<std::pair<std::optional<std::uint32_t>, std::size_t>, SectionRow> shown;
  const auto matches = [&](const SectionCell& cell) {
    return cell.unit == Unit::text && trim.matches(cell.text());
  };
  for (SectionRow& row : rows) {
    std::size_t place = 0;
    if (const KernelName* kernel = row.scope.kernel.get()) {
      const auto found = places_.find(kernel->symbol);
      const bool is_cut = trim.top && found == places_.end();
      if (is_cut || !trim.matches(kernel->shown(style_.demangle))) {
        left_out_kernels_.emplace(row.scope.device, kernel->symbol);
        continue;
      }
      if (is_ranked_) place = found != places_.end() ? found->second : places_.size();
    } else if (shown.size() == trim.top ||
               (trim.filters() && std::ranges::none_of(row.cells, matches))) {
      ++left_out_rows_;
      continue;
    }
    shown.emplace(std::pair(row.scope.device, place), std::move(row));
  }
  rows.clear();
  for (auto& [place, row] : shown) rows.push_back(std::move(row));
  return rows;
}

}  // namespace gprof_lite::reporters
