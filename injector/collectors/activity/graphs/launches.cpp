#include "injector/collectors/activity/graphs/launches.h"

#include <iterator>

namespace gprof_lite::injector::graphs {
namespace {

constexpr std::size_t kMaxGraphLaunches = std::size_t{1} << 17;

void erase_entry(auto& map, const auto& key, const auto& entry) {
  if (const auto found = map.find(key); found != map.end() && found->second == &entry)
    map.erase(found);
}

}  // namespace

void Launches::add(const Launch& launch) {
  if (entries_.size() == kMaxGraphLaunches) {
    const Entry& oldest = entries_.front();
    erase_entry(by_id_, oldest.correlation, oldest);
    erase_entry(called_, std::pair(oldest.graph, oldest.called), oldest);
    erase_entry(begun_, std::pair(oldest.graph, oldest.begun), oldest);
    entries_.pop_front();
  }
  Entry& entry = entries_.emplace_back(Entry{launch});
  by_id_[launch.correlation] = &entry;
  if (launch.graph != 0) called_[{launch.graph, launch.called}] = &entry;
}

void Launches::on_kernel(trace::CorrelationId launch, trace::Nanoseconds start) {
  if (called_.empty() || start == 0) return;
  const auto known = by_id_.find(launch);
  if (known == by_id_.end()) return;
  Entry& entry = *known->second;
  if (entry.begun != 0 && entry.begun <= start) return;
  erase_entry(begun_, std::pair(entry.graph, entry.begun), entry);
  begun_[{entry.graph, entry.begun = start}] = &entry;
}

trace::CorrelationId Launches::running(std::uint32_t graph, trace::Nanoseconds time) const {
  const auto latest = [&](const Times& times) -> const Entry* {
    const auto after = times.upper_bound({graph, time});
    return after != times.begin() && std::prev(after)->first.first == graph
               ? std::prev(after)->second
               : nullptr;
  };
  const Entry* called = latest(called_);
  if (called == nullptr) return 0;
  if (called == called_.lower_bound({graph, 0})->second) return called->correlation;
  const Entry* begun = latest(begun_);
  if (begun == nullptr) return 0;
  if (begun == called) return begun->correlation;
  // A later launch was queued. It must be known to have begun later.
  const auto next = called_.upper_bound({graph, begun->called});
  const bool is_next_later =
      next != called_.end() && next->second->starts_with_kernel && next->second->begun > time;
  return is_next_later ? begun->correlation : 0;
}

}  // namespace gprof_lite::injector::graphs
