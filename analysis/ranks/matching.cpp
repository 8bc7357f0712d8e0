#include "analysis/ranks/matching.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace gprof_lite::analysis::ranks {
namespace {

using Collectives = std::span<const Collective>;
using Shift = std::pair<std::size_t, std::size_t>;  // the first pair: our index, the reference's

// How far from the start of either rank the other's first collective is looked for.
constexpr std::size_t kMaxShift = 4096;
constexpr std::size_t kComparedIntervals = 64;

double difference(Nanoseconds left, Nanoseconds right) {
  return left < right ? -static_cast<double>(right - left) : static_cast<double>(left - right);
}

// The ranks' ends differ by the last hops of the data, which is a small part of the transfer.
double tolerance(const Collective& left, const Collective& right) {
  return 100'000 + (static_cast<double>(std::min(left.time.duration(), right.time.duration())) / 4);
}

// How much two ranks disagree on the time from the ends of one pair to those of another.
double disagreement(const Collective& from, const Collective& their_from, const Collective& to,
                    const Collective& their_to) {
  constexpr double kClockDrift = 2e-4;
  const double interval = difference(to.time.end, from.time.end);
  return std::abs(interval - difference(their_to.time.end, their_from.time.end)) /
         (std::max(tolerance(from, their_from), tolerance(to, their_to)) +
          (kClockDrift * std::abs(interval)));
}

std::vector<std::uint32_t> by_name_and_launch(Collectives collectives) {
  std::vector<std::uint32_t> order(collectives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t index) {
    const Collective& each = collectives[index];
    return std::tuple(each.name, each.launch, each.time.start, index);
  });
  return order;
}

// The nth launch of a kernel with its nth launch, on whichever streams they are.
Matching match_by_order(Collectives own, Collectives reference) {
  Matching found{std::vector<std::uint32_t>(reference.size()), reference.size()};
  const std::vector<std::uint32_t> ours = by_name_and_launch(own);
  const std::vector<std::uint32_t> theirs = by_name_and_launch(reference);
  for (std::size_t at = 0; at < ours.size(); ++at) found.indexes[theirs[at]] = ours[at];
  std::size_t apart = 0;
  for (std::size_t at = 1; at < reference.size(); ++at) {
    if (disagreement(own[found.indexes[at - 1]], reference[at - 1], own[found.indexes[at]],
                     reference[at]) > 1)
      ++apart;
  }
  found.end_together = 10 * apart < reference.size();
  // Ranks of one job stay in step even if only some of their communicators are the same. A thread
  // that is not scheduled ends its MPI call late, but by no more than the call's duration.
  const std::size_t first = reference.size() > 2 ? 1 : 0;  // after the wait for all to start
  const std::size_t last = reference.size() - 1;
  const double span = difference(reference[last].time.end, reference[first].time.end);
  const double own_span =
      difference(own[found.indexes[last]].time.end, own[found.indexes[first]].time.end);
  double slack = span / 20;
  for (const std::size_t at : {first, last}) {
    slack += static_cast<double>(
        std::max(reference[at].time.duration(), own[found.indexes[at]].time.duration()));
  }
  return std::abs(own_span - span) <= slack ? found : Matching{};
}

// The jitter of the intervals tells one step from the next. Without any, the clocks decide.
Shift find_shift(Collectives own, Collectives reference) {
  const std::size_t intervals =
      std::min(kComparedIntervals, std::min(own.size(), reference.size()) / 2);
  const auto error = [&](Shift shift, double limit) {
    const Collectives ours = own.subspan(shift.first);
    const Collectives theirs = reference.subspan(shift.second);
    double sum = ours[0].name == theirs[0].name ? 0 : HUGE_VAL;
    for (std::size_t at = 1; at <= intervals && sum <= limit; ++at) {
      const double apart = disagreement(ours[at - 1], theirs[at - 1], ours[at], theirs[at]);
      sum += ours[at].name == theirs[at].name ? std::min(apart, 1.0) : 1;
    }
    return sum;
  };
  const auto clocks_apart = [&](Shift shift) {
    return std::abs(difference(own[shift.first].time.end, reference[shift.second].time.end));
  };
  if (intervals < 2) return {};
  Shift best;
  // Windows mostly open at the same step, so any other shift must fit much better.
  double least = error(best, HUGE_VAL) / 2;
  for (std::size_t distance = 1; distance < kMaxShift; ++distance) {
    for (const Shift& shift : {Shift{0, distance}, Shift{distance, 0}}) {
      if (shift.first + intervals >= own.size() || shift.second + intervals >= reference.size())
        continue;
      const double found = error(shift, least);
      if (found > least || (found == least && clocks_apart(shift) >= clocks_apart(best))) continue;
      least = found;
      best = shift;
    }
  }
  return best;
}

// Pairs those that end at the same time, counted from the latest pair. Without a first pair, the
// ranks have one clock.
Matching match_by_ends(Collectives own, Collectives reference, std::optional<Shift> first) {
  constexpr std::size_t kNeighbours = 8;
  Matching found{std::vector<std::uint32_t>(reference.size(), kUnmatched)};
  const Collective* anchor = first ? &own[first->first] : reference.data();
  const Collective* their_anchor = first ? &reference[first->second] : reference.data();
  for (std::uint32_t index = 0; index < own.size(); ++index) {
    const Collective& ours = own[index];
    const Nanoseconds expected = ours.time.end - anchor->time.end + their_anchor->time.end;
    const auto middle = static_cast<std::size_t>(
        std::ranges::lower_bound(reference, expected, {},
                                 [](const Collective& each) { return each.time.end; }) -
        reference.begin());
    std::optional<std::size_t> nearest;
    double least = 1;
    for (std::size_t at = middle - std::min(middle, kNeighbours);
         at < std::min(middle + kNeighbours, reference.size()); ++at) {
      if (reference[at].name != ours.name || found.indexes[at] != kUnmatched) continue;
      const double apart = disagreement(*anchor, *their_anchor, ours, reference[at]);
      if (apart >= least) continue;
      least = apart;
      nearest = at;
    }
    if (!nearest) continue;
    found.indexes[*nearest] = index;
    ++found.count;
    if (!first) continue;
    anchor = &ours;
    their_anchor = &reference[*nearest];
  }
  // A first pair always matches itself, and some others will by chance.
  const bool is_enough =
      !first || (found.count > 1 && 2 * found.count > std::min(own.size(), reference.size()));
  return is_enough ? found : Matching{};
}

}  // namespace

Matching match(const Candidate& own, const Candidate& reference) {
  const bool share_clock = own.rank.member == reference.rank.member;
  const bool may_be_shifted =
      !share_clock && (own.rank.facts.has_window || reference.rank.facts.has_window);
  const Shift shift = may_be_shifted ? find_shift(own.collectives, reference.collectives) : Shift{};
  if (shift == Shift{} && own.rank.signature == reference.rank.signature &&
      own.collectives.size() == reference.collectives.size()) {
    Matching found = match_by_order(own.collectives, reference.collectives);
    if (found.count > 0 && (found.end_together || !share_clock)) return found;
  }
  return match_by_ends(own.collectives, reference.collectives,
                       share_clock ? std::nullopt : std::optional(shift));
}

}  // namespace gprof_lite::analysis::ranks
