#include "analysis/merge/rows.h"

#include <algorithm>
#include <array>

namespace gprof_lite::analysis::merge {

void Spread::add(trace::Nanoseconds total, std::span<const Member> members) {
  const auto id = static_cast<MemberId>(members.size() - 1);
  const auto wins_tie = [&](MemberId holder) { return precedes(members[id], members[holder]); };
  if (processes == 0 || total < least || (total == least && wins_tie(fastest))) {
    least = total;
    fastest = id;
  }
  if (processes == 0 || total > most || (total == most && wins_tie(slowest))) {
    most = total;
    slowest = id;
  }
  sum = saturating_add(sum, total);
  ++processes;
}

void MergedTally::add(const Tally& more, std::span<const Member> members) {
  tally.merge(more);
  if (more.durations.count() > 0) spread.add(more.durations.total(), members);
}

RowId RowNames::id_of(Operation::Kind kind, const Row& row) {
  constexpr Section kSections[] = {0, 1, 1, 2};  // in the order of Operation::Kind
  const Section section = kSections[static_cast<std::size_t>(kind)];
  const std::string& key = kind == Operation::Kind::kernel ? row.mangled_name : row.name;
  const auto [entry, is_new] = ids_.try_emplace({section, key}, static_cast<RowId>(ids_.size()));
  if (is_new)
    empty_rows_.push_back({section, {{.name = row.name, .mangled_name = row.mangled_name}}});
  if (row.muted) empty_rows_[entry->second].second.muted = true;
  return entry->second;
}

MergedTables RowNames::tables(const MergedWork& work) const {
  MergedTables tables;
  const std::array homes = {&tables.kernels, &tables.copies, &tables.api_calls};
  for (const auto& [id, merged] : work) {
    const auto& [section, empty_row] = empty_rows_[id];
    MergedRow& row = homes[section]->emplace_back(empty_row);
    row.merge(merged.tally);
    row.spread = merged.spread;
  }
  for (std::vector<MergedRow>* rows : homes) std::ranges::sort(*rows, comes_before);
  return tables;
}

}  // namespace gprof_lite::analysis::merge
