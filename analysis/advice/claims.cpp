#include "analysis/advice/claims.h"

#include <algorithm>

#include "analysis/advice/rule.h"

namespace gprof_lite::analysis::advice {

void Claims::locate(Finding& finding, const stacks::Tree* tree) const {
  constexpr std::size_t kMaxSites = 3;
  constexpr double kLeastShare = 0.05;
  if (largest_ != 0) finding.example = example_;
  if (tree == nullptr) return;
  double total = 0;
  std::map<std::tuple<std::string, std::uint32_t, std::string>, Finding::Site> by_line;
  for (const auto& [stack, time] : by_stack.totals()) {
    total += static_cast<double>(time);
    if ((*tree)[stack].site == trace::kNoStack) continue;
    const stacks::Place& place = *(*tree)[(*tree)[stack].site].place;
    by_line.try_emplace({place.file, place.line, place.name()}, place).first->second.saving += time;
  }
  for (auto& [line, site] : by_line) {
    const double share = static_cast<double>(site.saving) / total;
    site.saving = share_of(finding.saving, share);
    if (share >= kLeastShare) finding.sites.push_back(std::move(site));
  }
  std::ranges::sort(finding.sites, std::greater(), &Finding::Site::saving);
  if (finding.sites.size() > kMaxSites) finding.sites.resize(kMaxSites);
}

}  // namespace gprof_lite::analysis::advice
