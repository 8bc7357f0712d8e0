#include "analysis/merge/ranges.h"

#include <algorithm>
#include <tuple>

#include "analysis/names.h"

namespace gprof_lite::analysis::merge {
namespace {

// With the links of its node and the allocator's share.
constexpr std::size_t kTallyBytes = sizeof(MergedWork::value_type) + 72;

std::string_view stem_of(const nvtx::Range& range) {
  return range.stem.empty() ? range.name : range.stem;
}

}  // namespace

MergedRow MergedRange::row() const {
  return {{time.tally, std::string(or_unnamed(name))}, time.spread};
}

void MergedRanges::add(const ProcessReport& process, std::span<const Member> members,
                       RowNames& names) {
  if (!process.nvtx) return;
  std::map<Operation, RowId> ids;
  for (const auto& [operation, row] : process.empty_rows) {
    ids.emplace(operation, names.id_of(operation.kind(), row));
  }
  // The spread is of whole processes, so a process's threads are added up first.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const nvtx::Range*>> alike;
  for (const nvtx::Range* range : process.nvtx->ranges) {
    alike[{process.nvtx->domains.at(range->domain), stem_of(*range)}].push_back(range);
  }
  for (const auto& [key, on_threads] : alike) {
    std::string_view name = on_threads.front()->name;
    Tally time;
    std::map<RowId, Tally> work;
    for (const nvtx::Range* range : on_threads) {
      name = std::min<std::string_view>(name, range->name);
      time.durations.merge(range->durations);
      for (const auto& [operation, tally] : range->work) work[ids.at(operation)].merge(tally);
    }
    MergedRange* merged = find_or_add(key.first, key.second, name);
    if (merged != nullptr && add_within_limit(merged->time, time, members)) {
      add_work(*merged, work, members);
    } else {
      over_limit_ += time.operations();
    }
  }
}

MergedRange* MergedRanges::find_or_add(std::string_view domain, std::string_view stem,
                                       std::string_view name) {
  const std::size_t room = nvtx::Ranges::kMaxNameBytes - name_bytes_;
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
  if (ranges_.size() >= nvtx::Ranges::kMaxRanges || bytes > room || full()) return nullptr;
  name_bytes_ += bytes;
  MergedRange range{.domain = std::string(domain), .name = std::string(name)};
  return &ranges_.emplace(std::move(key), std::move(range)).first->second;
}

bool MergedRanges::add_within_limit(MergedTally& sum, const Tally& more,
                                    std::span<const Member> members) {
  const Durations& has = sum.tally.durations;
  const Durations& adds = more.durations;
  if (full() && adds.count() > 0 &&
      !(has.has_room_for(adds.min()) && has.has_room_for(adds.max()))) {
    return false;
  }
  figure_bytes_ -= has.heap_bytes();
  sum.add(more, members);
  figure_bytes_ += has.heap_bytes();
  return true;
}

void MergedRanges::add_work(MergedRange& range, const std::map<RowId, Tally>& work,
                            std::span<const Member> members) {
  for (const auto& [id, tally] : work) {
    const bool is_new = !range.work.contains(id);
    if ((is_new && full()) || !add_within_limit(range.work[id], tally, members)) {
      lost_ += tally.operations();
    } else if (is_new) {
      figure_bytes_ += kTallyBytes;
    }
  }
}

std::vector<const MergedRange*> MergedRanges::sorted() const {
  std::vector<const MergedRange*> ranges;
  ranges.reserve(ranges_.size());
  for (const auto& [key, range] : ranges_) ranges.push_back(&range);
  std::ranges::sort(ranges, std::less<>(), [](const MergedRange* range) {
    return std::tuple(range->domain.empty(), std::string_view(range->domain),
                      UINT64_MAX - range->time.tally.durations.total(),
                      std::string_view(range->name));
  });
  return ranges;
}

}  // namespace gprof_lite::analysis::merge
