#include "analysis/ranks/group.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <tuple>
#include <utility>

#include "base/words.h"

namespace gprof_lite::analysis::ranks {
namespace {

constexpr std::size_t kMaxReferences = 64;
constexpr std::size_t kSampledRanks = 31;
constexpr std::size_t kExplainedStragglers = 3;
// A delay counts from this share of the time, and from this length in a round.
constexpr double kMinShare = 0.02;
constexpr double kMinDelay = 20'000;

double real(std::uint64_t value) { return static_cast<double>(value); }

// It reorders the values.
template <class Value, class Key = std::identity>
Value nth_smallest(std::vector<Value>& values, std::size_t index, Key key = {}) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(index), {}, key);
  return values[index];
}

auto upper_median(auto& values, auto key) { return nth_smallest(values, values.size() / 2, key); }

// A rank's collectives, by the indexes of the reference's.
class MatchedRank {
 public:
  MatchedRank(const Store& store, const ComparedRank& rank)
      : collectives_(store.read(rank.rank->collectives)), indexes_(store.read(rank.indexes)) {}

  [[nodiscard]] const Collective* at(std::size_t index) const {
    return indexes_[index] != kUnmatched ? &collectives_[indexes_[index]] : nullptr;
  }
  [[nodiscard]] bool has(const Round& round) const {
    return at(round.after) != nullptr && at(round.last) != nullptr &&
           indexes_[round.after] < indexes_[round.last];
  }
  [[nodiscard]] Overlap overlap(const Round& round) const {
    return at(round.last)->overlap - at(round.after)->overlap;
  }
  // Work beside a collective lowers its exposed time too, but only coming late shortens it.
  [[nodiscard]] std::optional<double> lateness(const Round& round) const {
    if (!round.typical || !has(round)) return std::nullopt;
    const Overlap own = overlap(round);
    return std::min(real(round.typical->exposed) - real(own.exposed()),
                    real(round.typical->communication) - real(own.communication));
  }
  // Up to the end of its last collective: from the end of the start-up or, if it lacks that
  // collective, from the start of its next.
  [[nodiscard]] Overlap overlap(std::size_t start_up) const {
    const Overlap& total = collectives_.back().overlap;
    if (const Collective* last = at(start_up - 1)) return total - last->overlap;
    for (std::size_t next = start_up; next < indexes_.size(); ++next) {
      if (const Collective* first = at(next)) return total - first->before;
    }
    return {};
  }

 private:
  std::vector<Collective> collectives_;
  std::vector<std::uint32_t> indexes_;
};

class GroupComparison {
 public:
  GroupComparison(Store& store, const StoredRank& reference)
      : store_(store),
        reference_(store.read(reference.collectives)),
        shortest_(reference_.size(), UINT64_MAX),
        joined_(reference_.size()),
        group_{&reference} {}

  // False if it does not match.
  bool add(const StoredRank& rank) {
    const std::vector<Collective> collectives = store_.read(rank.collectives);
    Matching matching = match({rank, collectives}, {*group_.reference, reference_});
    if (matching.count == 0) return false;
    const std::vector<std::uint32_t> indexes = std::exchange(matching.indexes, {});
    for (std::size_t at = 0; at < indexes.size(); ++at) {
      if (indexes[at] == kUnmatched) continue;
      shortest_[at] = std::min(shortest_[at], collectives[indexes[at]].time.duration());
      if (++joined_[at] == 2) ++group_.collectives;
    }
    group_.ranks.push_back({&rank, matching, store_.write<std::uint32_t>(indexes)});
    return true;
  }

  std::optional<Group> finish() && {
    if (group_.ranks.size() < 2) return std::nullopt;
    find_rounds();
    find_typical();
    for (ComparedRank& rank : group_.ranks) measure(rank);
    find_stragglers();
    return std::move(group_);
  }

 private:
  // The start-up is the first collective or, if most are in the loop, all up to the second step.
  void find_rounds() {
    const auto is_steady = [](const Collective& each) {
      return each.step > 1 && each.step != Collective::kAfterLoop;
    };
    const auto steady = static_cast<std::size_t>(std::ranges::count_if(reference_, is_steady));
    const bool has_loop = 2 * steady >= reference_.size();
    std::size_t next = 1;
    while (has_loop && next < reference_.size() && !is_steady(reference_[next])) ++next;
    group_.start_up = next;
    while (next < reference_.size()) {
      const std::size_t after = next - 1;
      const std::uint32_t step =
          has_loop && is_steady(reference_[next]) ? reference_[next].step : 0;
      ++next;
      while (step != 0 && next < reference_.size() && reference_[next].step <= step) ++next;
      group_.rounds.push_back(
          {after, next - 1, step, reference_[next - 1].time.end - reference_[after].time.end});
    }
  }

  // The upper median, which is a rank that waits even if half of them are slow.
  void find_typical() {
    // A regular stride could pick the same GPU of every node.
    std::vector<ComparedRank> sampled;
    std::minstd_rand chance;  // NOLINT(bugprone-random-generator-seed): reports must repeat
    std::ranges::sample(group_.ranks, std::back_inserter(sampled), kSampledRanks, chance);
    std::vector<std::vector<Overlap>> times(group_.rounds.size());
    for (const ComparedRank& each : sampled) {
      const MatchedRank rank(store_, each);
      for (std::size_t at = 0; at < times.size(); ++at) {
        if (rank.has(group_.rounds[at])) times[at].push_back(rank.overlap(group_.rounds[at]));
      }
    }
    for (std::size_t at = 0; at < times.size(); ++at) {
      if (times[at].size() < 2) continue;
      group_.rounds[at].typical = {upper_median(times[at], &Overlap::exposed).exposed(),
                                   upper_median(times[at], &Overlap::communication).communication};
    }
  }

  static bool counts(double lateness, const Round& round) {
    return lateness >= std::max(kMinDelay, kMinShare * real(round.time));
  }

  void measure(ComparedRank& result) {
    const MatchedRank rank(store_, result);
    result.overlap =
        group_.rounds.empty() ? result.rank->facts.overlap : rank.overlap(group_.start_up);
    Nanoseconds start_up_wait = 0;
    for (std::size_t at = 0; at < reference_.size(); ++at) {
      if (rank.at(at) == nullptr) continue;
      Nanoseconds& sum = at < group_.start_up ? start_up_wait : result.waited;
      sum = saturating_add(sum, rank.at(at)->time.duration() - shortest_[at]);
    }
    group_.start_up_wait = std::max(group_.start_up_wait, start_up_wait);
    for (Round& round : group_.rounds) {
      const std::optional<double> lateness = rank.lateness(round);
      if (!lateness) continue;
      ++result.rounds;
      result.time += round.time;
      result.lateness += *lateness;
      result.squares += *lateness * *lateness;
      if (!counts(*lateness, round) || whole(*lateness) <= round.delay) continue;
      round.delay = whole(*lateness);
      round.latest = result.rank;
    }
  }

  // Some rank is last in every round. A straggler's delay is more than such jitter adds up to.
  void find_stragglers() {
    constexpr double kDeviations = 4.5;
    std::vector<double> means;
    std::vector<double> deviations;
    for (const ComparedRank& rank : group_.ranks) {
      if (rank.rounds == 0) continue;
      means.push_back(rank.lateness / real(rank.rounds));
      deviations.push_back(std::sqrt(rank.squares / real(rank.rounds)));
    }
    if (means.empty()) return;
    const double usual = nth_smallest(means, (means.size() - 1) / 2);
    const double jitter = nth_smallest(deviations, (means.size() - 1) / 2);
    for (ComparedRank& rank : group_.ranks) {
      const double rounds = real(rank.rounds);
      rank.delay = whole(std::max(std::round(rank.lateness - (usual * rounds)), 0.0));
      rank.is_straggler = real(rank.delay) > std::max({kMinDelay, kMinShare * real(rank.time),
                                                       kDeviations * jitter * std::sqrt(rounds)});
    }
    std::ranges::sort(group_.ranks, {}, [](const ComparedRank& rank) {
      return std::tuple(!rank.is_straggler, UINT64_MAX - rank.delay, rank.rank);
    });
    for (std::size_t at = 0; at < group_.ranks.size() && group_.ranks[at].is_straggler; ++at)
      explain(group_.ranks[at], kDeviations * jitter, at < kExplainedStragglers);
  }

  // The middle one of the others that have most rounds.
  [[nodiscard]] const ComparedRank* typical_rank() const {
    std::vector<const ComparedRank*> others;
    for (const ComparedRank& rank : group_.ranks) {
      if (rank.is_straggler) continue;
      if (!others.empty() && rank.rounds > others[0]->rounds) others.clear();
      if (others.empty() || rank.rounds == others[0]->rounds) others.push_back(&rank);
    }
    return others.empty() ? nullptr : upper_median(others, [](const ComparedRank* rank) {
      return std::pair(rank->lateness, rank);
    });
  }

  void explain(ComparedRank& straggler, double noise, bool with_activities) {
    const MatchedRank own(store_, straggler);
    double explained = 0;
    for (std::size_t at = 0; at < group_.rounds.size(); ++at) {
      const double lateness = own.lateness(group_.rounds[at]).value_or(0);
      if (lateness <= noise || !counts(lateness, group_.rounds[at])) continue;
      straggler.late_rounds.push_back(at);
      explained += lateness;
    }
    // Then it is a little late throughout, and those rounds are only where the jitter added to it.
    if (2 * explained < real(straggler.delay)) straggler.late_rounds.clear();
    const ComparedRank* typical = with_activities ? typical_rank() : nullptr;
    if (typical == nullptr) return;
    straggler.peer = typical->rank;
    const MatchedRank peer(store_, *typical);
    std::vector<const Round*> rounds;
    for (std::size_t at = 0; at < group_.rounds.size(); ++at) {
      const Round& round = group_.rounds[at];
      if (own.has(round) && peer.has(round) &&
          (straggler.late_rounds.empty() || std::ranges::binary_search(straggler.late_rounds, at)))
        rounds.push_back(&round);
    }
    std::map<std::string, ActivityTime> times;
    add_activities(*straggler.rank, own, rounds, &ActivityTime::own, times);
    add_activities(*typical->rank, peer, rounds, &ActivityTime::peer, times);
    std::multimap<Nanoseconds, const ActivityTime*, std::greater<>> by_extra;
    for (const auto& [line, time] : times) {
      if (time.own > time.peer) by_extra.emplace(time.own - time.peer, &time);
    }
    for (const auto& [extra, time] : by_extra) straggler.activities.push_back(*time);
  }

  void add_activities(const StoredRank& stored, const MatchedRank& rank,
                      std::span<const Round* const> rounds, Nanoseconds ActivityTime::* side,
                      std::map<std::string, ActivityTime>& times) const {
    const std::vector<char> text = store_.read(stored.activities);
    const std::vector<std::string> lines = split(std::string_view(text.data(), text.size()), "\n");
    const std::vector<Spent> spent = store_.read(stored.spent);
    std::vector<Nanoseconds> sums(lines.size());
    for (const Round* round : rounds) {
      for (std::size_t at = rank.at(round->after)->spent; at < rank.at(round->last)->spent; ++at) {
        if (spent[at].activity < sums.size()) sums[spent[at].activity] += spent[at].time;
      }
    }
    for (std::size_t id = 0; id < lines.size(); ++id) {
      if (sums[id] == 0) continue;
      const std::string& line = lines[id];
      const std::size_t tab = line.find('\t');
      const ActivityTime none{ActivityKind{line[0]}, line.substr(1, tab - 1), line.substr(tab + 1)};
      times.try_emplace(line, none).first->second.*side += sums[id];
    }
  }

  Store& store_;
  std::vector<Collective> reference_;
  std::vector<Nanoseconds> shortest_;  // of the rank that came last, which did not wait
  std::vector<std::uint32_t> joined_;
  Group group_;
};

// One of a majority that is alike, or else the one with the most collectives.
const StoredRank& choose_reference(std::span<const StoredRank* const> ranks) {
  std::map<std::uint64_t, std::size_t> alike;
  for (const StoredRank* rank : ranks) ++alike[rank->signature];
  return **std::ranges::max_element(ranks, {}, [&](const StoredRank* rank) {
    return std::pair(2 * alike[rank->signature] > ranks.size(), rank->collectives.size);
  });
}

}  // namespace

Comparison compare_in_groups(Store& store) {
  std::vector<const StoredRank*> left;
  for (const StoredRank& rank : store.ranks) {
    if (rank.collectives.size > 0) left.push_back(&rank);
  }
  Comparison compared;
  std::set<const StoredRank*> grouped;
  for (std::size_t tries = 0; left.size() > 1 && tries < kMaxReferences; ++tries) {
    const StoredRank& reference = choose_reference(left);
    GroupComparison comparison(store, reference);
    std::erase_if(
        left, [&](const StoredRank* rank) { return comparison.add(*rank) || rank == &reference; });
    std::optional<Group> group = std::move(comparison).finish();
    if (!group) continue;
    for (const ComparedRank& each : group->ranks) grouped.insert(each.rank);
    compared.groups.push_back(std::move(*group));
  }
  for (const StoredRank& rank : store.ranks) {
    if (!grouped.contains(&rank)) compared.alone.push_back(&rank);
  }
  return compared;
}

}  // namespace gprof_lite::analysis::ranks
