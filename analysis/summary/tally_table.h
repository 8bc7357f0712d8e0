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
  Tally& operator[](Operation operation) {
    if (!cache_) {
      // Many small tables must not each allocate a cache.
      if (++lookups_ < kLookupsBeforeCaching) return tallies_[operation];
      cache_ = std::make_unique<Cache>();
    }
    // Kernels count up from the first slot, and other kinds start further on.
    const auto kind = static_cast<std::size_t>(operation.kind());
    Entry*& entry = (*cache_)[(operation.symbol() + (kind * kSlots * 7 / 16)) % kSlots];
    if (entry == nullptr || entry->first != operation)
      entry = &*tallies_.try_emplace(operation).first;
    return entry->second;
  }

  [[nodiscard]] auto begin() const { return tallies_.begin(); }
  [[nodiscard]] auto end() const { return tallies_.end(); }

 private:
  static constexpr std::size_t kSlots = 1024;
  static constexpr std::size_t kLookupsBeforeCaching = 4096;
  using Entry = std::pair<const Operation, Tally>;
  using Cache = std::array<Entry*, kSlots>;

  std::unordered_map<Operation, Tally, Operation::Hash> tallies_;
  std::unique_ptr<Cache> cache_;  // points into tallies_, and rightly prevents copying
  std::size_t lookups_ = 0;
};

}  // namespace gprof_lite::analysis
