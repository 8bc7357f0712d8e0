#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <unordered_map>

#include "analysis/summary/tally.h"

namespace gprof_lite::analysis {

// A tally for each operation. Every event is looked up here, and the division and chains of a hash
// table would be the largest part of its cost, so a direct-mapped cache holds the latest
// lookups.
class TallyTable {
 public:
  [[gnu::always_inline]] Tally& operator[](Operation operation) {
    Entry* const entry = cache_ ? slot_of(operation) : nullptr;
    return entry != nullptr && entry->first == operation ? entry->second : look_up(operation);
  }

  [[nodiscard]] auto begin() const { return tallies_.begin(); }
  [[nodiscard]] auto end() const { return tallies_.end(); }

 private:
  static constexpr std::size_t kSlots = 1024;
  static constexpr std::size_t kLookupsBeforeCaching = 4096;
  using Entry = std::pair<const Operation, Tally>;
  using Cache = std::array<Entry*, kSlots>;

  // Kernels count up from the first slot, and other kinds start further on.
  Entry*& slot_of(Operation operation) {
    const auto kind = static_cast<std::size_t>(operation.kind());
    return (*cache_)[(operation.symbol() + (kind * kSlots * 7 / 16)) % kSlots];
  }

  [[gnu::noinline]] Tally& look_up(Operation operation) {
    // Many small tables must not each allocate a cache.
    if (!cache_ && ++lookups_ < kLookupsBeforeCaching) return tallies_[operation];
    if (!cache_) cache_ = std::make_unique<Cache>();
    return (slot_of(operation) = &*tallies_.try_emplace(operation).first)->second;
  }

  std::unordered_map<Operation, Tally, Operation::Hash> tallies_;
  std::unique_ptr<Cache> cache_;  // points into tallies_, and rightly prevents copying
  std::size_t lookups_ = 0;
};

}  // namespace gprof_lite::analysis
