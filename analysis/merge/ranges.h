#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/merge/tally.h"

namespace gprof_lite::analysis::merge {

// All the NVTX ranges of one name in one domain, on any thread of any process.
struct MergedRange : MergedTally {
  std::string domain;
  std::string name;  // the first in alphabetical order, if long names differ after their stem
  MergedWork work;
  MergedWork inferred;
};

// Has the same limits as one process's ranges, nvtx::Ranges. What does not fit is counted.
class MergedRanges {
 public:
  // The process is the last of the members. `ids` maps its operations to the merge's.
  void add(const NvtxReport& process, std::span<const Member> members,
           const std::map<Operation, Operation>& ids);

  // By domain, with the default one last, and then from the largest total down.
  [[nodiscard]] std::vector<const MergedRange*> sorted() const;
  // Range instances that were left out at a limit.
  [[nodiscard]] const attribution::Losses& left_out() const { return left_out_; }
  // Calls and GPU operations that were left out of their ranges at a limit.
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

 private:
  using Key = std::pair<std::string, std::string>;  // the domain, and the name or its stem

  // Null at a limit, to which its `instances` are then counted as lost.
  MergedRange* find_or_add(std::string_view domain, std::string_view stem, std::string_view name,
                           std::uint64_t instances);
  void add_work(MergedWork& sum, const nvtx::Tallies& work, std::span<const Member> members);
  bool add_within_limit(MergedTally& sum, const Tally& more, std::span<const Member> members);
  [[nodiscard]] bool full() const { return statistics_bytes_ >= attribution::kMaxStatisticsBytes; }

  std::map<Key, MergedRange> ranges_;
  std::size_t name_bytes_ = 0;
  std::size_t statistics_bytes_ = 0;
  attribution::Losses left_out_;
  std::uint64_t lost_ = 0;
};

}  // namespace gprof_lite::analysis::merge
