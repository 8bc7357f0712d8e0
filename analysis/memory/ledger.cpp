#include "analysis/memory/ledger.h"

namespace gprof_lite::analysis::memory {
namespace {

constexpr std::size_t kHoldersOfRefusal = 5;
constexpr std::uint64_t kMinChurn = 10;  // blocks

}  // namespace

std::uint32_t Ledger::holder_of(trace::StackId stack, const Place* place) {
  const auto [holder, is_new] = holder_ids_.try_emplace(stack, stacks_.size());
  if (!is_new) return holder->second;
  const auto [site, is_new_site] = site_ids_.try_emplace(place, places_.size());
  if (is_new_site) {
    places_.push_back(place);
    by_site_.emplace_back();
    counts_.emplace_back();
  }
  stacks_.emplace_back(stack, site->second);
  by_holder_.emplace_back();
  return holder->second;
}

void Ledger::change(const Entry& entry, int sign) {
  const std::uint64_t difference = static_cast<std::uint64_t>(sign) * entry.bytes;
  by_use_[static_cast<std::size_t>(entry.use)] += difference;
  if (entry.allocator == trace::Allocator::stream_ordered) stream_ordered_ += difference;
  if (entry.use == Use::segment) return;
  const std::uint32_t site = stacks_[entry.holder].second;
  add_to(by_holder_[entry.holder], entry.bytes, sign);
  add_to(by_site_[site], entry.bytes, sign);
  if (entry.allocator == trace::Allocator::graph)
    add_to(counts_[site].for_graphs, entry.bytes, sign);
  at_peak_.note_change(entry.holder);
  at_step_end_.note_change(site);
  history_.note_change(site);
}

void Ledger::settle(Nanoseconds time) {
  const Account now = account();
  if (now.in_use() > area_.at_peak.in_use()) {
    area_.at_peak = now;
    area_.peak_time = changed_;
    at_peak_.update(by_holder_);
  }
  area_.peak_of_tensors = std::max(area_.peak_of_tensors, now.tensors);
  area_.peak_with_cached = std::max(area_.peak_with_cached, now.in_use() + now.cached);
  if (changed_ != 0) history_.before_change(changed_, time, now);
  changed_ = time;
}

void Ledger::allocate(Nanoseconds time, const Entry& entry) {
  settle(time);
  change(entry, 1);
  SiteCounts& counts = counts_[stacks_[entry.holder].second];
  if (counts.replaced < counts.freed.blocks) ++counts.replaced;
}

void Ledger::free(Nanoseconds time, const Entry& entry) {
  settle(time);
  change(entry, -1);
  SiteCounts& counts = counts_[stacks_[entry.holder].second];
  add_to(counts.freed, entry.use != Use::segment ? entry.bytes : 0);
  if (entry.allocator == trace::Allocator::driver) ++counts.freed_to_driver;
}

void Ledger::abandon(Nanoseconds time, const Entry& entry) {
  settle(time);
  change(entry, -1);
  if (entry.use != Use::segment)
    add_to(counts_[stacks_[entry.holder].second].abandoned, entry.bytes);
}

void Ledger::make_segment(Entry& entry) {
  change(entry, -1);
  entry.use = Use::segment;
  change(entry, 1);
}

Account Ledger::account() const {
  const auto [tensors, direct, libraries, segments] = by_use_;
  return {tensors, direct, libraries,
          saturating_sub(segments, tensors) + saturating_sub(in_pools_, stream_ordered_)};
}

Refusal Ledger::refusal_of(const trace::MemoryBlock& request, const Place* place) const {
  return {.place = place,
          .time = request.time,
          .bytes = request.bytes,
          .count = 1,
          .allocator = request.allocator,
          .account = account(),
          .holders = holders(by_site_, kHoldersOfRefusal),
          .growing = growing(),
          .beyond_steps = saturating_sub(account().in_use(), peak_in_steps_)};
}

void Ledger::add(Refusal refusal) {
  Refusal& last = refusals_[refusal.place];
  refusal.count = saturating_add(refusal.count, last.count);
  last = std::move(refusal);
}

void Ledger::add(const trace::MemoryUsage& usage) {
  in_pools_ = usage.in_pools;
  const Account now = account();
  Surroundings found{usage.total, saturating_sub(usage.used, now.in_use() + now.cached)};
  if (usage.own != 0)
    found.other_processes = std::min(found.outside, saturating_sub(usage.used, usage.own));
  measurements_.push_back({usage.time, found});
}

void Ledger::end_step(bool follows_step) {
  if (follows_step && ++steps_ >= Trend::kMinRises)
    peak_in_steps_ = std::max(area_.at_peak.in_use(), account().in_use());
  at_step_end_.update(by_site_, [&](std::uint32_t site, auto before, auto now) {
    if (follows_step) counts_[site].trend.add(steps_, before, now);
  });
}

std::vector<Growth> Ledger::growing() const {
  std::vector<Growth> found;
  for (std::size_t site = 0; site < places_.size(); ++site) {
    if (const auto growth = counts_[site].trend.growth(places_[site], steps_))
      found.push_back(*growth);
  }
  std::ranges::sort(found, std::greater(), &Growth::bytes);
  return found;
}

std::vector<Holder> Ledger::holders(const std::vector<Amount>& by_site, std::size_t count) const {
  std::vector<Holder> found;
  for (const std::uint32_t site : largest(by_site, count))
    found.push_back({by_site[site], places_[site]});
  return found;
}

std::optional<Surroundings> Ledger::surroundings_near(Nanoseconds time) const {
  if (measurements_.empty()) return std::nullopt;
  auto at = std::ranges::lower_bound(measurements_, time, {}, &Measurement::time);
  if (at == measurements_.end() ||
      (at != measurements_.begin() && time - at[-1].time < at->time - time)) {
    --at;
  }
  return at->surroundings;
}

Area Ledger::finish() {
  settle(UINT64_MAX);
  area_.surroundings = surroundings_near(area_.peak_time);
  std::vector<Amount> at_peak(places_.size());
  for (const std::uint32_t holder : largest(at_peak_.amounts())) {
    const auto [stack, site] = stacks_[holder];
    const Amount& amount = at_peak_.amounts()[holder];
    area_.peak_by_stack[stack] = amount.bytes;
    at_peak[site] = {at_peak[site].bytes + amount.bytes, at_peak[site].blocks + amount.blocks};
  }
  area_.holders = holders(at_peak);

  std::vector<Amount> left;
  for (std::size_t site = 0; site < places_.size(); ++site) {
    const SiteCounts& counts = counts_[site];
    // The driver keeps the graphs' memory by design.
    left.push_back({by_site_[site].bytes + counts.abandoned.bytes - counts.for_graphs.bytes,
                    by_site_[site].blocks + counts.abandoned.blocks - counts.for_graphs.blocks});
    if (counts.replaced >= kMinChurn)
      area_.churn.push_back({{counts.freed, places_[site]}, counts.freed_to_driver < kMinChurn});
  }
  area_.never_freed = holders(left);
  area_.growing = growing();
  std::ranges::sort(area_.churn, std::greater(), &Churn::blocks);
  for (auto& [place, refusal] : refusals_) {
    refusal.surroundings = surroundings_near(refusal.time);
    area_.refusals.push_back(std::move(refusal));
  }
  std::ranges::sort(area_.refusals, {}, &Refusal::time);
  // A program that catches the error often lets go of what grew.
  if (area_.growing.empty() && !area_.refusals.empty())
    area_.growing = area_.refusals.back().growing;
  area_.history = history_.finish(places_);
  return std::move(area_);
}

}  // namespace gprof_lite::analysis::memory
