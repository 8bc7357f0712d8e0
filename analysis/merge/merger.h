// Adds up the reports of many processes, one at a time.
//
//   ProcessReport ─▶ Merger::add ─▶ … ─▶ Merger::finish ─▶ MergedReport ─▶ text, JSON
//
// It keeps the distinct rows and the identity of each process, so a report can be dropped once it
// is added. Within the limits on NVTX ranges, the order of the processes changes only their ids.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/merge/ranges.h"
#include "analysis/ranks/report.h"

namespace gprof_lite::analysis::merge {

// What the slowest process is chosen by. An NCCL kernel runs until its peers have joined, so it is
// longest on the processes that are ahead, and would hide the one that delays them. So
// does an MPI call.
enum class Measure : std::uint8_t { gpu_time, gpu_time_outside_nccl, api_time, time_outside_mpi };

struct Slowest {
  Measure measure;
  Spread spread;
};

// A warning, and the processes that have it.
struct SharedWarning : Warning {
  std::vector<MemberId> members;
};

struct MergedReport : Summary {
  Members members;
  bool has_sampled = false;  // a member is from --continuous
  bool has_unsampled = false;
  bool traced = false;  // whether any member was
  // The model of each device number; empty where the processes differ.
  std::map<std::uint32_t, std::string> devices;
  std::optional<UnifiedMemoryStatistics> unified_memory;  // none if no member could trace it
  Sections sections;
  MergedRanges ranges;
  std::optional<Slowest> slowest;             // none if nothing was timed
  std::optional<ranks::Report> across_ranks;  // none without communication
  std::vector<SharedWarning> member_warnings;
  std::vector<Warning> warnings;  // the merge's own
};

// What can be wrong with a merge even if every process in it is complete. The codes are part of the
// JSON contract.
std::vector<Warning> warnings_about(const Members& members, const MergedRanges& ranges);

class Merger {
 public:
  // `file` is the profile that it was read from, if any.
  void add(const ProcessReport& process, std::string file = "");
  [[nodiscard]] std::shared_ptr<const MergedReport> finish() &&;

 private:
  Operation id_of(Operation::Kind kind, const Row& row);
  void add_rows(const ProcessReport& process);
  void add_totals(const ProcessReport& process);
  void add_ranks(const ProcessReport& process);
  void compare_ranks();
  [[nodiscard]] std::optional<Slowest> slowest() const;

  std::vector<Member> members_;
  MergedReport report_;
  std::map<std::pair<Operation::Kind, std::string>, Operation> ids_;
  MergedWork work_;
  std::map<std::string_view, std::shared_ptr<Section>> sections_;  // by key
  Spread gpu_time_;
  Spread gpu_time_outside_nccl_;
  Spread api_time_;
  Spread time_outside_mpi_;
  ranks::Store ranks_;
  std::vector<MemberId> incomplete_;
  std::optional<std::string> ranks_failure_;
  std::map<std::pair<std::string_view, std::string>, std::vector<MemberId>>
      warned_;  // code, message
};

}  // namespace gprof_lite::analysis::merge
