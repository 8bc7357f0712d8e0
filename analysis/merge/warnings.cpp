#include "analysis/merge/merger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include "analysis/warnings.h"

namespace gprof_lite::analysis::merge {
namespace {

// Profiles that agree in these are of one process.
using Identity =
    std::tuple<std::optional<std::uint32_t>, std::string_view, std::uint32_t, trace::Nanoseconds>;

Identity identity_of(const Member& member) {
  return {member.rank, member.host, member.pid, member.start};
}

void check_repeats(const Members& members, std::vector<Warning>& warnings) {
  std::map<Identity, int> copies;
  for (const Member& member : members.all()) ++copies[identity_of(member)];
  std::set<std::string_view> files;
  for (const Member& member : members.all()) {
    if (copies[identity_of(member)] > 1) files.insert(member.file);
  }
  if (files.empty()) return;
  warnings.push_back(
      {"duplicate_process",
       fmt::format("A process was given more than once, and is counted each time. Leave out the "
                   "repeats among: {}.",
                   fmt::join(files, ", ")),
       false});
}

void check_ranks(const Members& members, std::vector<Warning>& warnings) {
  std::set<Identity> seen;
  std::set<std::uint32_t> ranks;
  std::vector<std::uint32_t> shared;
  std::uint32_t job_size = 0;
  for (const Member& member : members.all()) {
    if (!member.rank || !seen.insert(identity_of(member)).second) continue;
    job_size = std::max(job_size, member.job_size);
    if (!ranks.insert(*member.rank).second) shared.push_back(*member.rank);
  }
  if (!shared.empty()) {
    warnings.push_back(
        {"duplicate_ranks",
         fmt::format("Several processes have {}, and each is counted on its own. Unless they are "
                     "workers that inherited their rank, the profiles are of different jobs.",
                     name_ranks(runs_of(std::move(shared)))),
         false});
  }

  std::vector<RankRun> gaps;
  // A live run has the ranks of its own node, which may be any consecutive part of the job's.
  const bool is_one_node = job_size > 0 && members.all().front().file.empty();
  std::uint32_t expected = is_one_node ? *ranks.begin() : 0;
  for (const std::uint32_t rank : ranks) {
    if (rank > expected) gaps.push_back({expected, rank - 1});
    expected = rank + 1;
  }
  if (!is_one_node && expected < job_size) gaps.push_back({expected, job_size - 1});
  if (!gaps.empty()) {
    warnings.push_back(
        {"missing_ranks",
         fmt::format("The merged result lacks {}. Save every node's profiles with -o and give them "
                     "all to -i; a rank that never starts CUDA has none.",
                     name_ranks(gaps))});
  }
}

void check_ranges(const MergedRanges& ranges, std::vector<Warning>& warnings) {
  for (const auto& [limit, count] : ranges.left_out())
    warnings.push_back(warnings::range_limit(limit, count, "merged result"));
  if (ranges.lost() > 0) {
    warnings.push_back(
        warnings::range_work_lost(attribution::Limit::statistics, ranges.lost(), "merged result"));
  }
}

}  // namespace

std::vector<Warning> warnings_about(const Members& members, const MergedRanges& ranges) {
  std::vector<Warning> warnings;
  check_repeats(members, warnings);
  check_ranks(members, warnings);
  check_ranges(ranges, warnings);
  return warnings;
}

}  // namespace gprof_lite::analysis::merge
