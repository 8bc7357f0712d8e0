#include "analysis/memory/history.h"

namespace gprof_lite::analysis::memory {
namespace {

constexpr std::size_t kMaxMoments = 4096;
constexpr std::size_t kSitesOfMoment = 24;
constexpr std::size_t kSitesOfHistory = 7;

}  // namespace

void HistoryBuilder::before_change(Nanoseconds since, Nanoseconds time, const Account& account) {
  if (fullest_.time == 0 || account.in_use() > fullest_.account.in_use()) {
    fullest_ = {since, account};
    fullest_sites_.update(sites_);
  }
  if (since / interval_ == time / interval_) return;
  keep(fullest_, fullest_sites_.amounts());
  if (account.in_use() != fullest_.account.in_use() || since != fullest_.time)
    keep({since, account}, sites_);
  fullest_.time = 0;
  while (moments_.size() > kMaxMoments) thin_out();
}

void HistoryBuilder::keep(Moment moment, const std::vector<Amount>& sites) {
  for (const std::uint32_t site : largest(sites, kSitesOfMoment))
    moment.sites.emplace_back(site, sites[site].bytes);
  moments_.push_back(std::move(moment));
}

void HistoryBuilder::thin_out() {
  interval_ *= 2;
  std::vector<Moment> kept;
  for (auto first = moments_.begin(); first != moments_.end();) {
    const auto end = std::find_if(first, moments_.end(), [&](const Moment& each) {
      return each.time / interval_ != first->time / interval_;
    });
    const auto fullest = std::ranges::max_element(
        first, end, {}, [](const Moment& each) { return each.account.in_use(); });
    kept.push_back(std::move(*fullest));
    if (fullest != end - 1) kept.push_back(std::move(end[-1]));
    first = end;
  }
  moments_ = std::move(kept);
}

History HistoryBuilder::finish(const std::vector<const Place*>& places) const {
  std::vector<Amount> most(places.size());
  for (const Moment& moment : moments_) {
    for (const auto& [site, bytes] : moment.sites)
      most[site].bytes = std::max(most[site].bytes, bytes);
  }
  const std::vector<std::uint32_t> shown = largest(most, kSitesOfHistory);
  History history;
  for (const std::uint32_t site : shown) history.sites.push_back(places[site]);
  for (const Moment& moment : moments_) {
    History::Point point{moment.time, std::vector<std::uint64_t>(shown.size()),
                         moment.account.in_use(), moment.account.cached};
    for (const auto& [site, bytes] : moment.sites) {
      if (const auto at = std::ranges::find(shown, site); at != shown.end())
        point.by_site[static_cast<std::size_t>(at - shown.begin())] = bytes;
    }
    history.points.push_back(std::move(point));
  }
  return history;
}

}  // namespace gprof_lite::analysis::memory
