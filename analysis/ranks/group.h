// Compares ranks whose collectives match.
//
// Between two collectives the same time passes on every rank. So a rank that has less exposed
// communication than the others has spent that much longer on something else, and they have waited
// for it. Adding up the waits of single collectives would instead count one delay again in each
// bucket of a backward pass, and blame a rank that is late because it waited elsewhere.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/matching.h"

namespace gprof_lite::analysis::ranks {

// What is compared at a time: a step, or outside a loop one collective.
struct Round {
  struct Typical {
    Nanoseconds exposed;
    Nanoseconds communication;
  };

  std::size_t after;  // these two are indexes of the reference's collectives
  std::size_t last;
  std::uint32_t step;  // 0 outside the loop
  Nanoseconds time;
  std::optional<Typical> typical;
  Nanoseconds delay = 0;  // by the rank that is latest
  const StoredRank* latest = nullptr;
};

// How much a straggler spent on something, and how much a typical rank did.
struct ActivityTime {
  ActivityKind kind;
  std::string name;
  std::string range;
  Nanoseconds own = 0;
  Nanoseconds peer = 0;
};

struct ComparedRank {
  const StoredRank* rank;
  Matching matching;  // without its indexes
  Stored<std::uint32_t> indexes;

  // After the start-up.
  Overlap overlap;
  Nanoseconds waited = 0;
  std::size_t rounds = 0;  // that it has
  Nanoseconds time = 0;    // of those
  double lateness = 0;     // the sums of each round's and of its square; negative if it is early
  double squares = 0;
  Nanoseconds delay = 0;  // its lateness beyond a typical rank's
  bool is_straggler = false;

  // Of a straggler. The activities are for the first few, with the largest difference first.
  std::vector<std::size_t> late_rounds;
  const StoredRank* peer = nullptr;
  std::vector<ActivityTime> activities;
};

struct Group {
  const StoredRank* reference;
  std::vector<ComparedRank> ranks;  // at least two, from the largest delay down
  std::vector<Round> rounds;
  std::uint64_t collectives = 0;  // that two ranks or more have
  // The collectives before the first round, and the longest that a rank waited in them.
  std::uint64_t start_up = 0;
  Nanoseconds start_up_wait = 0;
};

struct Comparison {
  std::vector<Group> groups;
  std::vector<const StoredRank*> alone;  // the ranks that match no other
};

// Ties go to the rank that is earlier in the store.
Comparison compare_in_groups(Store& store);

}  // namespace gprof_lite::analysis::ranks
