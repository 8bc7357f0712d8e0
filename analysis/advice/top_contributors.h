// Adds up a rule's cases by kernel, call or place, to name the worst in its evidence.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

struct Cases {
  std::uint64_t count = 0;
  trace::Nanoseconds time = 0;    // that they took
  trace::Nanoseconds saving = 0;  // of that
  std::uint64_t bytes = 0;

  void add(const Cases& more) {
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
  void add(const Key& key, const Cases& cases) {
    total_.add(cases);
    if (by_key_.size() < kMaxKeys || by_key_.contains(key)) by_key_[key].add(cases);
  }

  [[nodiscard]] const Cases& total() const { return total_; }

  // Appends describe(key, cases) for the few that matter, from the largest saving down.
  void name_worst(std::vector<std::string>& evidence, const auto& describe) const {
    std::multimap<trace::Nanoseconds, const Key*, std::greater<>> ranking;
    for (const auto& [key, cases] : by_key_) ranking.emplace(cases.saving, &key);
    std::size_t named = 0;
    for (const auto& [saving, key] : ranking) {
      if (++named > kNamed || saving < ranking.begin()->first / 20) break;
      evidence.push_back(describe(*key, by_key_.at(*key)));
    }
  }

 private:
  static constexpr std::size_t kMaxKeys = 4096;  // later ones count only in the total
  static constexpr std::size_t kNamed = 3;

  Cases total_;
  std::map<Key, Cases> by_key_;
};

}  // namespace gprof_lite::analysis::advice
