// Adds up what a rule finds by kernel, call or site, to list the largest in its evidence.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

struct Occurrences {
  std::uint64_t count = 0;
  trace::Nanoseconds time = 0;    // that they took
  trace::Nanoseconds saving = 0;  // the part of `time` that a fix would save
  std::uint64_t bytes = 0;

  void add(const Occurrences& more) {
    count += more.count;
    time += more.time;
    saving += more.saving;
    bytes += more.bytes;
  }
  [[nodiscard]] trace::Nanoseconds average() const { return count == 0 ? 0 : time / count; }
};

template <class Key>
class TopContributors {
 public:
  void add(const Key& key, const Occurrences& occurrences) {
    total_.add(occurrences);
    if (by_key_.size() < kMaxKeys || by_key_.contains(key)) by_key_[key].add(occurrences);
  }

  [[nodiscard]] const Occurrences& total() const { return total_; }

  // Appends describe(key, occurrences) for the top few, from the largest saving down.
  void describe_top(std::vector<std::string>& evidence, const auto& describe) const {
    std::multimap<trace::Nanoseconds, const Key*, std::greater<>> ranking;
    for (const auto& [key, occurrences] : by_key_) ranking.emplace(occurrences.saving, &key);
    std::size_t described = 0;
    for (const auto& [saving, key] : ranking) {
      if (++described > kMaxDescribed || saving < ranking.begin()->first / 20) break;
      evidence.push_back(describe(*key, by_key_.at(*key)));
    }
  }

 private:
  static constexpr std::size_t kMaxKeys = 4096;  // later ones count only in the total
  static constexpr std::size_t kMaxDescribed = 3;

  Occurrences total_;
  std::map<Key, Occurrences> by_key_;
};

}  // namespace gprof_lite::analysis::advice
