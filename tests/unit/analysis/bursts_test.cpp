#include <gtest/gtest.h>

#include <random>

#include "analysis/bursts/counters.h"
#include "analysis/bursts/tables.h"
#include "analysis/summary/process_statistics.h"
#include "trace/burst_plan.h"

namespace gprof_lite::analysis::bursts {
namespace {

constexpr trace::Nanoseconds kMs = 1'000'000;
constexpr trace::Nanoseconds kBurst = 20 * kMs;

// A loop that queues two kinds of kernel, each at some times within its step.
struct QueuedLoop {
  struct Launch {
    trace::Nanoseconds at;
    trace::NameId name;
    trace::Nanoseconds duration;
  };

  const char* name;
  trace::Nanoseconds step;
  std::vector<Launch> launches;
};

struct Estimated {
  double share;
  double share_margin;
  double time;
  double time_margin;
};

// Those of kernel 1, or none if it has no margins.
std::optional<Estimated> sample_loop(const QueuedLoop& loop, unsigned cycles,
                                     std::mt19937& random) {
  const std::uint32_t slots = trace::slots_for(0.5, kBurst / 1000);
  ProcessStatistics statistics;
  statistics.add(trace::BurstSettings{kBurst, kBurst * slots});
  statistics.add(trace::DriverReady{});
  for (const char* name : {"first", "second"}) statistics.add(trace::Name{name});
  for (trace::Nanoseconds cycle = 0; cycle < cycles; ++cycle) {
    const trace::Nanoseconds start = kBurst * ((cycle * slots) + (random() % slots));
    for (auto step = start / loop.step * loop.step; step < start + kBurst; step += loop.step) {
      for (const auto& [at, name, duration] : loop.launches) {
        if (step + at >= start && step + at < start + kBurst)
          statistics.add(trace::Kernel{.time = {1, 1 + duration}, .name = name});
      }
    }
    statistics.add(trace::Bursts{0, kBurst, kBurst * slots, 0, 1});
  }
  const ProcessReport report = statistics.report();
  const Section& table = *find_section(report.sections, kSampledWork);
  for (const SectionRow& row : table.rows()) {
    const auto cell = [&](std::string_view key) { return row.cells[table.column(key)]; };
    if (cell("name").text() != "first" || !cell("total_margin_ns").known()) continue;
    return Estimated{cell("share_percent").number(), cell("share_margin_percent").number(),
                     cell("total_ns").number(), cell("total_margin_ns").number()};
  }
  return std::nullopt;
}

QueuedLoop spread_loop(const char* name, trace::Nanoseconds step, trace::Nanoseconds queueing,
                       unsigned kernels) {
  QueuedLoop loop{name, step};
  for (unsigned index = 0; index < kernels; ++index) {
    const bool is_first = index < kernels / 3;
    loop.launches.push_back(
        {queueing * index / kernels, is_first ? 1U : 2U, step / kernels / (is_first ? 1 : 2)});
  }
  return loop;
}

TEST(Bursts, EstimatesAreUnbiasedAndInsideTheirIntervalsNineTimesInTen) {
  constexpr unsigned kRuns = 150;
  const std::pair<QueuedLoop, unsigned> cases[] = {
      {spread_loop("a short step", 7 * kMs, 7 * kMs, 6), 30},
      {spread_loop("a step of one cycle", 2000 * kMs, 2000 * kMs, 300), 60},
      {spread_loop("a deep queue", 400 * kMs, 60 * kMs, 30), 300},
      {spread_loop("long kernels", 330 * kMs, 330 * kMs, 3), 300}};
  for (const auto& [loop, cycles] : cases) {
    SCOPED_TRACE(loop.name);
    const double time = cycles * 2e9 / 3;
    std::mt19937 random(cycles);
    double runs = 0;
    double times = 0;
    double shares_inside = 0;
    double times_inside = 0;
    for (unsigned run = 0; run < kRuns; ++run) {
      const std::optional<Estimated> found = sample_loop(loop, cycles, random);
      if (!found) continue;
      runs += 1;
      times += found->time;
      shares_inside += std::abs(found->share - 50) <= found->share_margin ? 1 : 0;
      times_inside += std::abs(found->time - time) <= found->time_margin ? 1 : 0;
    }
    ASSERT_GT(runs, 0.95 * kRuns);
    EXPECT_NEAR(times / runs / time, 1, 0.05);
    EXPECT_GE(shares_inside / runs, 0.9);
    EXPECT_GE(times_inside / runs, 0.9);
  }
}

TEST(Bursts, TheBudgetSetsTheShareOfTimeThatIsTraced) {
  EXPECT_EQ(trace::slots_for(0.5, 20'000), 100U);
  EXPECT_EQ(trace::slots_for(0.5, 1000), 290U);
  EXPECT_EQ(trace::slots_for(100, 20'000), 2U);
}

TEST(Bursts, BusyTimeCountsOverlapsOnce) {
  SampleBuilder builder;
  for (const trace::Span time : {trace::Span{50, 60}, {10, 30}, {20, 40}, {22, 24}, {0, 0}})
    builder.add(trace::Kernel{.time = time});
  const GpuSample gpu = builder.close({.traced = 1, .covered = 10}).at(0);
  EXPECT_EQ(gpu.busy, 400);
  EXPECT_EQ(gpu.time, 520);
}

TEST(Bursts, AKernelThatComesLateTakesTheLabelOfASmallOne) {
  std::map<std::string, Work> start_up;
  for (int index = 0; index < 150; ++index) start_up[std::to_string(index)] = {1, 1};
  KernelCounters counters;
  counters.add(start_up);
  EXPECT_EQ(counters.all().at("other").calls, 50);
  counters.add({{"hot", {1000, 7}}, {"other", {1, 1}}});
  EXPECT_EQ(counters.all().size(), KernelCounters::kMaxNames + 1);
  EXPECT_EQ(counters.all().at("hot").calls, 7);
  EXPECT_EQ(counters.all().at("other").calls, 51);
}

}  // namespace
}  // namespace gprof_lite::analysis::bursts
