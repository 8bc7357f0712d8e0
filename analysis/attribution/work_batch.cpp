#include "analysis/attribution/work_batch.h"

#include <algorithm>

namespace gprof_lite::analysis::attribution {

std::vector<WorkBatch::Slice> WorkBatch::slices() {
  const auto order = [](const Entry& entry) { return std::pair(entry.position, entry.arrival); };
  if (!std::ranges::is_sorted(entries_, {}, &Entry::position))
    std::ranges::sort(entries_, {}, order);
  std::vector<Slice> slices;
  std::uint64_t latest = 0;  // the highest sequence that was visited on this thread
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const auto [thread, time] = entry->position;
    if (entry != entries_.begin() && entry[-1].position.first != thread) latest = 0;
    // An open instance that started before a visited one was in the same scope, and was visited
    // too.
    const std::uint64_t known = latest;
    for (const Scope* scope = entry->scope.get();
         scope != nullptr && scope->instance->sequence > known; scope = scope->parent.get()) {
      const RangeInstance& instance = *scope->instance;
      if (instance.start <= time) latest = std::max(latest, instance.sequence);
      if (!instance.range || !instance.contains(time)) continue;
      const auto end = std::ranges::upper_bound(
          entry, entries_.end(), std::pair(thread, instance.end.value_or(UINT64_MAX)), {},
          &Entry::position);
      slices.push_back({*instance.range, &instance,
                        static_cast<std::size_t>(entry - entries_.begin()),
                        static_cast<std::size_t>(end - entries_.begin())});
    }
  }
  return slices;
}

}  // namespace gprof_lite::analysis::attribution
