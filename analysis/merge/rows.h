// Rows that add up several processes, and remember how those differed.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/merge/members.h"
#include "analysis/report.h"

namespace gprof_lite::analysis::merge {

// Of one total for each process. The figures other than `processes` need at least one.
struct Spread {
  std::uint32_t processes = 0;
  trace::Nanoseconds sum = 0;
  trace::Nanoseconds least = 0;
  trace::Nanoseconds most = 0;
  MemberId fastest = 0;
  MemberId slowest = 0;

  // The total of the last of the members.
  void add(trace::Nanoseconds total, std::span<const Member> members);
  [[nodiscard]] trace::Nanoseconds mean() const { return sum / processes; }
};

struct MergedTally {
  Tally tally;
  Spread spread;

  // All that the last of the members has. With nothing timed, it has no part in the spread.
  void add(const Tally& more, std::span<const Member> members);
};

struct MergedRow : Row {
  Spread spread;
};

// Each from the largest total down.
struct MergedTables {
  std::vector<MergedRow> kernels;
  std::vector<MergedRow> copies;
  std::vector<MergedRow> api_calls;
};

using RowId = std::uint32_t;
using MergedWork = std::map<RowId, MergedTally>;

// Tells which rows of different processes are the same: kernels by symbol, the others by name.
class RowNames {
 public:
  RowId id_of(Operation::Kind kind, const Row& row);
  [[nodiscard]] MergedTables tables(const MergedWork& work) const;

 private:
  using Section = std::uint8_t;  // counts the members of MergedTables

  std::map<std::pair<Section, std::string>, RowId> ids_;
  std::vector<std::pair<Section, MergedRow>> empty_rows_;
};

}  // namespace gprof_lite::analysis::merge
