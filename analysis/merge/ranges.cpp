#include "analysis/merge/ranges.h"

#include <algorithm>
#include <tuple>

namespace gprof_lite::analysis::merge {

void MergedRanges::add(const NvtxReport& process, std::span<const Member> members,
                       const std::map<Operation, Operation>& ids) {
  // The spread is of whole processes, so a process's threads are added up first.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const nvtx::Range*>> by_name;
  for (const nvtx::Range* range : process.ranges) {
    const std::string& stem = range->stem.empty() ? range->name : range->stem;
    by_name[{process.domains.at(range->domain), stem}].push_back(range);
  }
  for (const auto& [key, on_threads] : by_name) {
    std::string_view name = on_threads.front()->name;
    Tally time;
    nvtx::Tallies work;
    nvtx::Tallies inferred;
    for (const nvtx::Range* range : on_threads) {
      name = std::min<std::string_view>(name, range->name);
      time.durations.merge(range->durations);
      for (const auto& [operation, tally] : range->work) work[ids.at(operation)].merge(tally);
      for (const auto& [operation, tally] : range->inferred)
        inferred[ids.at(operation)].merge(tally);
    }
    MergedRange* merged = find_or_add(key.first, key.second, name, time.operations());
    if (merged == nullptr) continue;
    if (!add_within_limit(*merged, time, members)) {
      left_out_[attribution::Limit::statistics] += time.operations();
      continue;
    }
    add_work(merged->work, work, members);
    add_work(merged->inferred, inferred, members);
  }
}

void MergedRanges::add_work(MergedWork& sum, const nvtx::Tallies& work,
                            std::span<const Member> members) {
  for (const auto& [id, tally] : work) {
    const bool is_new = !sum.contains(id);
    if ((is_new && full()) || !add_within_limit(sum[id], tally, members)) {
      lost_ += tally.operations();
    } else if (is_new) {
      statistics_bytes_ += sizeof(MergedWork::value_type) + nvtx::Ranges::kMapNodeBytes;
    }
  }
}

MergedRange* MergedRanges::find_or_add(std::string_view domain, std::string_view stem,
                                       std::string_view name, std::uint64_t instances) {
  const std::size_t room = attribution::kMaxRangeNameBytes - name_bytes_;
  Key key(domain, stem);
  if (const auto known = ranges_.find(key); known != ranges_.end()) {
    std::string& kept = known->second.name;
    if (name < kept && name.size() <= room + kept.size()) {
      name_bytes_ = name_bytes_ - kept.size() + name.size();
      std::string(name).swap(kept);
    }
    return &known->second;
  }
  const std::size_t bytes = domain.size() + name.size();
  if (const auto limit =
          nvtx::limit_on_new_range(ranges_.size(), name_bytes_ + bytes, statistics_bytes_)) {
    left_out_[*limit] += instances;
    return nullptr;
  }
  name_bytes_ += bytes;
  MergedRange range{.domain = std::string(domain), .name = std::string(name)};
  return &ranges_.emplace(std::move(key), std::move(range)).first->second;
}

bool MergedRanges::add_within_limit(MergedTally& sum, const Tally& more,
                                    std::span<const Member> members) {
  if (full() && !sum.durations.has_room_for(more.durations)) return false;
  statistics_bytes_ -= sum.durations.heap_bytes();
  sum.add_process(more, members);
  statistics_bytes_ += sum.durations.heap_bytes();
  return true;
}

std::vector<const MergedRange*> MergedRanges::sorted() const {
  std::vector<const MergedRange*> ranges;
  ranges.reserve(ranges_.size());
  for (const auto& [key, range] : ranges_) ranges.push_back(&range);
  std::ranges::sort(ranges, std::less<>(), [](const MergedRange* range) {
    return std::tuple(range->domain.empty(), std::string_view(range->domain),
                      UINT64_MAX - range->durations.total(), std::string_view(range->name));
  });
  return ranges;
}

}  // namespace gprof_lite::analysis::merge
