#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <variant>

#include "reporter_testing.h"

namespace gprof_lite::reporters {
namespace {

using trace::EventSink;

std::uint64_t count_in(const nvtx::Range& range, Operation operation) {
  const auto entry = range.work.find(operation);
  return entry != range.work.end() ? entry->second.durations.count() : 0;
}

std::uint64_t kernels_in(const nvtx::Range& range) {
  return count_in(range, Operation::kernel(kKernel));
}
std::uint64_t launches_in(const nvtx::Range& range) {
  return count_in(range, Operation::call(kLaunch));
}

std::vector<const nvtx::Range*> ranges_of(const ProcessReport& report) {
  return report.nvtx ? report.nvtx->ranges : std::vector<const nvtx::Range*>();
}

std::string codes_of(const ProcessReport& report) {
  std::string codes;
  for (const Warning& warning : report.warnings)
    codes.append(codes.empty() ? "" : " ") += warning.code;
  return codes;
}

TEST(Nvtx, ARangeOwnsTheWorkOfTheCallsThatStartWithinItOnItsThread) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(launch(9, 1));
    sink.add(launch(10, 2));  // a replay sends a call before a marker of the same time
    sink.add(range_start(10, 1, "step"));
    sink.add(trace::ApiCall{{12, 13}, kMalloc, 1, 3});
    sink.add(launch(15, 4, 2));
    sink.add(range_end(20, 1));
    sink.add(launch(20, 5));
    sink.add(launch(21, 6));
    for (const trace::CorrelationId id : {1U, 2U, 4U, 5U, 6U}) sink.add(kernel(100, id, id));
  });
  const std::string text = text_of(report);
  EXPECT_EQ(text.substr(text.find("\n\n")), R"text(

==7== NVTX result:
==7==   Thread "<unnamed>" (id = 1)
==7==     Domain "<unnamed>"
==7==       Range "step"
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
          Range:  100.00%      10ns         1      10ns      10ns      10ns  step
 GPU activities:  100.00%       7ns         2       3ns       2ns       5ns     k
      API calls:  100.00%       4ns         2       2ns       2ns       2ns  cudaLaunchKernel

)text");
}

TEST(Nvtx, AGraphLaunchBringsAllItsWorkAndCountsOnceEvenInARangeWithinItself) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(range_start(10, 1, "step"));
    sink.add(range_start(11, 2, "step"));
    sink.add(kernel(100, 1));
    sink.add(kernel(110, 1));
    sink.add(launch(12, 1));
    sink.add(range_end(20, 2));
    sink.add(kernel(120, 1));
    sink.add(range_end(21, 1));
  });
  const nvtx::Range& range = *ranges_of(report).at(0);
  EXPECT_EQ(range.durations.count(), 2U);
  EXPECT_EQ(kernels_in(range), 3U);
  EXPECT_EQ(launches_in(range), 1U);
}

TEST(Nvtx, UnpairedMarkersOwnNothingAndLeaveTheReportComplete) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(range_end(5, 9));
    sink.add(range_start(10, 1, "step"));
    sink.add(range_end(20, 1));
    sink.add(range_start(30, 2, "step"));
    sink.add(launch(31, 1));
    sink.add(kernel(100, 1));
  });
  EXPECT_EQ(kernels_in(*ranges_of(report).at(0)), 0U);
  EXPECT_EQ(codes_of(report), "unpaired_ranges");
  EXPECT_TRUE(report.complete());
  EXPECT_NE(text_of(report).find("NVTX result:\n==7== Warning: Found 2 invalid"),
            std::string::npos);
}

TEST(Nvtx, ARangeThatNeverEndsTakesNothingFromOneOfItsNameAroundIt) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(range_start(10, 1, "step"));
    sink.add(range_start(11, 2, "step"));
    sink.add(launch(12, 1));
    sink.add(kernel(15, 1));
    sink.add(range_end(20, 1));
  });
  EXPECT_EQ(kernels_in(*ranges_of(report).at(0)), 1U);
}

TEST(Nvtx, LongNamesWithOneStemAreOneRangeNamedAfterTheFirstToEnd) {
  const std::string stem(244, 's');
  const ProcessReport report = report_of([&](EventSink& sink) {
    sink.add(range_start(10, 1, stem + "outer"));
    sink.add(range_start(11, 2, stem + "inner"));
    sink.add(range_end(20, 1, 2));
    sink.add(range_end(12, 2));
  });
  ASSERT_EQ(ranges_of(report).size(), 1U);
  EXPECT_EQ(ranges_of(report)[0]->name, stem + "inner");
}

TEST(Nvtx, RangesThatAreNotSummarisedAreNotReported) {
  ProcessStatistics statistics({.ranges = false});
  statistics.add(range_start(10, 1, "step"));
  EXPECT_FALSE(statistics.report().nvtx.has_value());
}

// Random threads that start ranges, end one another's and launch kernels.
class RandomRun {
 public:
  explicit RandomRun(unsigned seed) : random_(seed) {
    constexpr std::array<std::string_view, 3> kNames = {"a", "b", "c"};
    std::vector<std::size_t> open;
    trace::Nanoseconds now = 1;
    for (std::uint32_t id = 1; id < 300 || !open.empty(); ++id) {
      now += 2 + (random_() % 3);
      const auto thread = static_cast<std::uint32_t>(random_() % kThreads);
      const auto roll = id < 300 ? random_() % 4 : 1;
      if (roll == 0) {
        open.push_back(intervals_.size());
        intervals_.push_back({range_start(now, id, kNames[random_() % 3], thread)});
        host_.push_back({now, thread, intervals_.back().start});
      } else if (roll == 1 && !open.empty()) {
        std::swap(open[random_() % open.size()], open.back());
        intervals_[open.back()].end = now;
        host_.push_back({now, thread, range_end(now, intervals_[open.back()].start.id, thread)});
        open.pop_back();
      } else {
        host_.push_back({now, thread, launch(now, id, thread)});
        for (auto left = random_() % 3; left > 0; --left) {
          work_.push_back(
              {now, thread, kernel(now + 1 + (random_() % 40), id, 1 + (random_() % 999))});
        }
      }
    }
  }

  void play_by_time(EventSink& sink) const {
    std::vector<Step> steps = host_;
    for (Step step : work_) {
      step.time = std::get<trace::Kernel>(step.event).time.start;
      steps.push_back(step);
    }
    std::ranges::sort(steps, {}, &Step::time);
    for (const Step& step : steps) step.play(sink);
  }

  // In bursts from each thread, with work as early as the order of events allows, or later.
  void play_as_live(EventSink& sink) {
    std::array<std::deque<Step>, kThreads> queues;
    for (const Step& step : host_) queues[step.thread].push_back(step);
    std::vector<Step> waiting = work_;
    while (!waiting.empty() || !std::ranges::all_of(queues, &std::deque<Step>::empty)) {
      std::deque<Step>& queue = queues[random_() % kThreads];
      for (auto left = random_() % 30; left > 0 && !queue.empty(); --left, queue.pop_front())
        queue.front().play(sink);
      trace::Nanoseconds first_unsent_marker = UINT64_MAX;
      for (const std::deque<Step>& steps : queues) {
        for (const Step& step : steps) {
          if (std::holds_alternative<trace::Marker>(step.event))
            first_unsent_marker = std::min(first_unsent_marker, step.time);
        }
      }
      std::vector<Step> later;
      for (const Step& step : waiting) {
        if (step.time < first_unsent_marker && random_() % 2 == 0) {
          step.play(sink);
        } else {
          later.push_back(step);
        }
      }
      waiting = later;
    }
  }

  // By the definition, with no regard to order.
  [[nodiscard]] std::uint64_t kernels_owned_by(const nvtx::Range& range) const {
    return static_cast<std::uint64_t>(std::ranges::count_if(work_, [&](const Step& work) {
      return work.thread == range.thread &&
             std::ranges::any_of(intervals_, [&](const Interval& interval) {
               return interval.start.thread == range.thread && interval.start.text == range.name &&
                      interval.start.time <= work.time && work.time <= interval.end;
             });
    }));
  }

 private:
  static constexpr std::size_t kThreads = 3;

  struct Step {
    trace::Nanoseconds time;  // for work, of its call
    std::uint32_t thread;
    std::variant<trace::Marker, trace::ApiCall, trace::Kernel> event;

    void play(EventSink& sink) const {
      std::visit([&](const auto& value) { sink.add(value); }, event);
    }
  };
  struct Interval {
    trace::Marker start;
    trace::Nanoseconds end;
  };

  std::mt19937 random_;
  std::vector<Step> host_;
  std::vector<Step> work_;
  std::vector<Interval> intervals_;
};

TEST(Nvtx, ALiveOrderAndAReplayedOrderGiveTheSameRightResult) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    RandomRun run(seed);
    const ProcessReport replayed = report_of([&](EventSink& sink) { run.play_by_time(sink); });
    const ProcessReport live = report_of([&](EventSink& sink) { run.play_as_live(sink); });
    ASSERT_EQ(text_of(live), text_of(replayed));
    EXPECT_EQ(codes_of(live), "");
    ASSERT_FALSE(ranges_of(live).empty());
    for (const nvtx::Range* range : ranges_of(live))
      EXPECT_EQ(kernels_in(*range), run.kernels_owned_by(*range));
  }
}

// Hundreds of ranges are open at once, end in any order or never, and get their work late.
TEST(Nvtx, ManyOverlappingRangesMatchTheDefinitionDespiteSnapshots) {
  struct Interval {
    std::string name;
    trace::Nanoseconds start;
    trace::Nanoseconds end = 0;
  };
  constexpr std::uint32_t kSteps = 9000;
  const auto duration_at = [](std::uint64_t time) { return 1 + (time * 7919 % 1000); };
  for (const std::uint32_t delay : {0U, 700U, kSteps}) {
    std::mt19937 random(delay);
    std::vector<Interval> intervals;
    std::vector<std::uint32_t> open;
    std::vector<bool> launched(kSteps + 1);
    ProcessStatistics statistics;
    ScriptedProcess([](EventSink&) {}, "k").replay(statistics);
    for (std::uint32_t now = 1; now <= kSteps + delay; ++now) {
      const auto roll = now <= kSteps ? random() % 16 : 16;
      if (roll < 2) {
        open.push_back(static_cast<std::uint32_t>(intervals.size()));
        intervals.push_back({std::to_string(random() % 150), now});
        statistics.add(range_start(now, open.back(), intervals.back().name));
      } else if (roll == 2 && !open.empty()) {
        std::swap(open[random() % open.size()], open.back());
        intervals[open.back()].end = now;
        statistics.add(range_end(now, open.back()));
        open.pop_back();
      } else if (roll < 16) {
        launched[now] = true;
        statistics.add(launch(now, now));
      }
      if (now > delay && launched[now - delay])
        statistics.add(kernel(now, now - delay, duration_at(now - delay)));
      if (now % 5000 == 0) {
        EXPECT_EQ(codes_of(statistics.report_so_far()), "");
      }
    }
    const ProcessReport report = statistics.report();
    ASSERT_GT(ranges_of(report).size(), 100U);
    for (const nvtx::Range* range : ranges_of(report)) {
      Durations expected;
      trace::Nanoseconds time = 0;
      for (const Interval& interval : intervals) {
        if (interval.name != range->name) continue;
        for (time = std::max(time, interval.start); time <= interval.end; ++time) {
          if (launched[time]) expected.add(duration_at(time));
        }
      }
      ASSERT_EQ(kernels_in(*range), expected.count()) << delay;
      ASSERT_EQ(launches_in(*range), expected.count()) << delay;
      if (expected.count() == 0) continue;
      const Durations& actual = range->work.at(Operation::kernel(kKernel)).durations;
      EXPECT_EQ(actual.total(), expected.total());
      EXPECT_EQ(actual.percentile(50), expected.percentile(50));
    }
  }
}

// Each range has a new name, padded to `name_bytes`, and one kernel. All are within one more.
ProcessReport report_of_new_names(std::uint32_t count, std::size_t name_bytes) {
  return report_of([=](EventSink& sink) {
    sink.add(range_start(1, 0, "all"));
    for (std::uint32_t id = 1; id <= count; ++id) {
      std::string name = std::to_string(id);
      name.resize(name_bytes, '.');
      const trace::Nanoseconds time = std::uint64_t{id} * 10;
      sink.add(range_start(time, id, name));
      sink.add(launch(time + 1, id));
      sink.add(range_end(time + 4, id));
      sink.add(kernel(time + 5, id));
    }
    sink.add(range_end(UINT32_MAX, 0));
  });
}

TEST(NvtxLimits, RangesOverTheLimitAreCountedAndTheOthersStayExact) {
  const ProcessReport report = report_of_new_names(attribution::kMaxRanges + 299'999, 8);
  ASSERT_EQ(ranges_of(report).size(), attribution::kMaxRanges);
  EXPECT_EQ(kernels_in(*ranges_of(report).back()), attribution::kMaxRanges + 299'999);
  ASSERT_EQ(codes_of(report), "range_limit");
  EXPECT_TRUE(report.warnings[0].message.starts_with("Left 300000 NVTX ranges"));
  EXPECT_FALSE(report.complete());
}

TEST(NvtxLimits, LongNamesReachTheLimitSooner) {
  const ProcessReport report = report_of_new_names(20, attribution::kMaxRangeNameBytes / 7);
  EXPECT_EQ(ranges_of(report).size(), 7U);
  EXPECT_EQ(codes_of(report), "range_limit");
}

TEST(NvtxLimits, RangesThatNeverEndDoNotKeepLaterOnesOut) {
  const ProcessReport report = report_of([](EventSink& sink) {
    for (std::uint32_t id = 1; id < attribution::kMaxOpenOnThread + 10; ++id)
      sink.add(range_start(id, id, "leak"));
    sink.add(range_start(90'000, 0, "step"));
    sink.add(launch(90'001, 1));
    sink.add(range_end(90'005, 0));
    sink.add(kernel(90'010, 1));
  });
  ASSERT_EQ(ranges_of(report).size(), 1U);
  EXPECT_EQ(kernels_in(*ranges_of(report)[0]), 1U);
  ASSERT_EQ(codes_of(report), "range_limit unpaired_ranges");
  EXPECT_TRUE(report.warnings[0].message.starts_with("Left 10 NVTX ranges"));
}

// Steps of 100 kernels, of which so many have names of their own, with durations far apart.
ProcessReport report_of_steps(std::uint32_t steps, std::uint32_t names) {
  return report_of([=](EventSink& sink) {
    for (std::uint32_t name = 1; name < names; ++name) sink.add(trace::Name{std::to_string(name)});
    trace::Nanoseconds now = 0;
    for (std::uint32_t step = 0, id = 1; step < steps; ++step) {
      sink.add(range_start(now += 10, step, "step " + std::to_string(step)));
      for (std::uint32_t index = 0; index < 100; ++index, ++id) {
        sink.add(launch(now += 10, id));
        trace::DetailedKernel work = kernel(now, id, 1000ULL << (id % 13));
        work.name = kKernel + (index % names);
        sink.add(work);
      }
      sink.add(range_end(now += 10, step));
    }
  });
}

TEST(NvtxLimits, ThreeThousandStepsOfAHundredKernelsFit) {
  for (const std::uint32_t names : {1U, 50U, 100U}) {
    const ProcessReport report = report_of_steps(3000, names);
    EXPECT_EQ(codes_of(report), "");
    ASSERT_EQ(ranges_of(report).size(), 3000U);
    EXPECT_EQ(kernels_in(*ranges_of(report).back()), 100 / names);
  }
}

TEST(NvtxLimits, StatisticsThatOutgrowTheirMemoryAreAWarningThatSaysSo) {
  const ProcessReport report = report_of_steps(6000, 100);
  ASSERT_EQ(codes_of(report), "range_limit range_work_lost");
  const std::string left_out = std::to_string(6000 - ranges_of(report).size());
  EXPECT_TRUE(report.warnings[0].message.starts_with(
      "Left " + left_out + " NVTX ranges out of the summary, which holds 96 MB of statistics"));
  EXPECT_EQ(kernels_in(*ranges_of(report).at(0)), 1U);
}

TEST(NvtxLimits, AJoinThatOverflowsEitherWayIsAWarningThatCountsTheLoss) {
  constexpr std::uint32_t kCount = 500'000;
  const Script calls = [](EventSink& sink) {
    for (std::uint32_t id = 1; id <= kCount; ++id) sink.add(launch(id * 10ULL, id));
  };
  const Script work = [](EventSink& sink) {
    for (std::uint32_t id = 1; id <= kCount; ++id) sink.add(kernel(id * 10ULL, id));
  };
  for (const bool calls_first : {true, false}) {
    const ProcessReport report = report_of([&](EventSink& sink) {
      sink.add(range_start(1, 1, "all"));
      (calls_first ? calls : work)(sink);
      (calls_first ? work : calls)(sink);
      sink.add(range_end(UINT32_MAX, 1));
    });
    ASSERT_EQ(codes_of(report), "range_work_lost");
    const std::string& message = report.warnings[0].message;
    const std::uint64_t lost = kCount - kernels_in(*ranges_of(report).at(0));
    EXPECT_NE(message.find(' ' + std::to_string(lost) + " operations"), message.npos) << message;
    EXPECT_NE(message.find(calls_first ? "launches that wait" : "before their calls"),
              message.npos);
  }
}

TEST(NvtxLimits, FinishedLaunchesTakeNoRoomAndALateCallIsNoLoss) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(range_start(1, 1, "all"));
    sink.add(range_start(1, 2, "slow", 2));
    sink.add(launch(2, 1));
    for (std::uint32_t id = 10; id < 500'010; ++id) {
      sink.add(id % 10 == 0 ? trace::ApiCall{{id, id}, kMalloc, 1, id} : launch(id, id));
      if (id % 10 != 0) sink.add(kernel(id, id));
    }
    sink.add(kernel(5, 1));
    sink.add(kernel(5, 2));
    sink.add(launch(3, 2, 2));
    sink.add(range_end(UINT32_MAX, 1));
    sink.add(range_end(UINT32_MAX, 2, 2));
  });
  EXPECT_EQ(codes_of(report), "");
  EXPECT_EQ(kernels_in(*ranges_of(report).at(0)), 450'001U);
  EXPECT_EQ(kernels_in(*ranges_of(report).at(1)), 1U);
}

TEST(NvtxLimits, LateWorkFromBeforeTheFirstRangeIsNoLoss) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(launch(1, 1));
    sink.add(range_start(5, 1, "all"));
    for (std::uint32_t id = 10; id < 50'000; ++id)
      sink.add(trace::ApiCall{{id, id}, kMalloc, 1, id});
    sink.add(kernel(3, 1));
    sink.add(range_end(UINT32_MAX, 1));
  });
  EXPECT_EQ(codes_of(report), "");
}

TEST(NvtxLimits, PollingDoesNotEvictTheLaunchThatItWaitsFor) {
  const ProcessReport report = report_of([](EventSink& sink) {
    sink.add(range_start(1, 1, "wait"));
    sink.add(launch(2, 1));
    for (std::uint32_t id = 10; id < 400'000; ++id)
      sink.add(trace::ApiCall{{id, id}, kMalloc, 1, id});
    sink.add(range_end(UINT32_MAX, 1));
    sink.add(kernel(5, 1));
  });
  EXPECT_EQ(kernels_in(*ranges_of(report).at(0)), 1U);
  EXPECT_EQ(codes_of(report), "");
}

}  // namespace
}  // namespace gprof_lite::reporters
