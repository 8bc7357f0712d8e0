// Totals over several processes, with their spread. Each function adds what the last of `members`
// contributes.
#pragma once

#include <map>
#include <span>

#include "analysis/merge/members.h"

namespace gprof_lite::analysis::merge {

inline void add_total(Spread& spread, trace::Nanoseconds total, std::span<const Member> members) {
  const auto id = static_cast<MemberId>(members.size() - 1);
  const auto wins_tie = [&](MemberId holder) { return precedes(members[id], members[holder]); };
  const bool is_first = spread.processes++ == 0;
  if (is_first || total < spread.min || (total == spread.min && wins_tie(spread.fastest))) {
    spread.min = total;
    spread.fastest = id;
  }
  if (is_first || total > spread.max || (total == spread.max && wins_tie(spread.slowest))) {
    spread.max = total;
    spread.slowest = id;
  }
  spread.sum = saturating_add(spread.sum, total);
}

struct MergedTally : Tally {
  Spread spread;

  // A process with nothing timed does not count in the spread.
  void add_process(const Tally& more, std::span<const Member> members) {
    merge(more);
    if (more.durations.count() > 0) add_total(spread, more.durations.total(), members);
  }
};

// The merge numbers its operations itself, since each process has its own name ids.
using MergedWork = std::map<Operation, MergedTally>;

}  // namespace gprof_lite::analysis::merge
