// Pairs one rank's collectives with another's. A kernel's record does not say which communicator
// it is for, and two hosts' clocks differ. But the ranks of a collective end it together, so the
// intervals between their ends agree.
#pragma once

#include <span>
#include <vector>

#include "analysis/ranks/store.h"

namespace gprof_lite::analysis::ranks {

inline constexpr std::uint32_t kUnmatched = UINT32_MAX;

struct Matching {
  std::vector<std::uint32_t> indexes;  // for each of the reference's collectives, the rank's
  std::size_t count = 0;               // of those that are not kUnmatched
  bool end_together = true;
};

struct Candidate {
  const StoredRank& rank;
  std::span<const Collective> collectives;  // at least one
};

// Its count is 0 if the two seem to have no communicator in common.
Matching match(const Candidate& own, const Candidate& reference);

}  // namespace gprof_lite::analysis::ranks
