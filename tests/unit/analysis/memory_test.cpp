#include <gtest/gtest.h>

#include <random>

#include "analysis/memory/ledger.h"

namespace gprof_lite::analysis::memory {
namespace {

TEST(Ledger, HasThePeakOfAPlainCountAndKeepsItInABoundedHistory) {
  const std::array<Place, 12> places{};
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed)
  Ledger ledger;
  std::vector<std::pair<Ledger::Entry, trace::StackId>> live;
  std::map<trace::StackId, std::uint64_t> now;
  std::map<trace::StackId, std::uint64_t> at_peak;
  std::uint64_t total = 0;
  std::uint64_t peak = 0;
  Nanoseconds peak_time = 0;
  for (Nanoseconds time = 1000; time < 100'000'000; time += 1000) {
    if (!live.empty() && chance() % 100 < live.size()) {
      std::swap(live[chance() % live.size()], live.back());
      const auto [entry, stack] = live.back();
      live.pop_back();
      ledger.free(time, entry);
      total -= entry.bytes;
      now[stack] -= entry.bytes;
      if (now[stack] == 0) now.erase(stack);
      continue;
    }
    const auto stack = static_cast<trace::StackId>(chance() % 24);
    const Ledger::Entry entry{1 + (chance() % 1000), ledger.holder_of(stack, &places[stack / 2]),
                              Ledger::Use::direct};
    ledger.allocate(time, live.emplace_back(entry, stack).first);
    now[stack] += entry.bytes;
    total += entry.bytes;
    if (total > peak) std::tie(peak, peak_time, at_peak) = std::tuple(total, time, now);
  }

  const Area area = ledger.finish();
  EXPECT_EQ(std::pair(area.at_peak.in_use(), area.peak_time), std::pair(peak, peak_time));
  EXPECT_EQ(area.peak_by_stack, at_peak);
  const auto& points = area.history.points;
  EXPECT_LE(points.size(), 4096U);
  EXPECT_TRUE(std::ranges::is_sorted(points, {}, &History::Point::time));
  EXPECT_EQ(std::ranges::max(points, {}, &History::Point::in_use).time, peak_time);
  EXPECT_EQ(points.back().in_use, total);
}

}  // namespace
}  // namespace gprof_lite::analysis::memory
