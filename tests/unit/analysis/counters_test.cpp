#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "analysis/merge/merger.h"
#include "reporter_testing.h"

namespace gprof_lite::reporters::counters_test {
namespace {

using nlohmann::json;
using trace::CounterKind;
using trace::CounterUnit;

// Sends the counters of one process, whose kernel is "k".
class Counting {
 public:
  explicit Counting(trace::EventSink& sink) : sink_(sink) { sink.add(kernel(10, 1)); }

  trace::NameId name(std::string_view text) {
    sink_.add(trace::Name{text});
    return ++last_name_;
  }
  std::uint32_t ask(std::string_view counter, CounterUnit unit,
                    CounterKind kind = CounterKind::metric) {
    sink_.add(
        trace::Counter{++last_id_, name(counter), trace::kNoName, trace::kNoName, kind, unit});
    return last_id_;
  }
  void give(std::uint32_t counter, double value, trace::Nanoseconds duration = 1000,
            std::uint32_t device = 0) {
    sink_.add(trace::CounterValue{{device, 1, 7}, 1, kKernel, counter, duration, value});
  }
  void fail(std::uint32_t counter, std::string_view reason) {
    sink_.add(trace::CounterValue{kQueue, 1, kKernel, counter, 1000, 0, name(reason)});
  }
  void skip(trace::SkipKind kind) {
    sink_.add(trace::Uncounted{3, 0, kKernel, trace::kNoName, kind});
  }

 private:
  trace::EventSink& sink_;
  trace::NameId last_name_ = kKernel;
  std::uint32_t last_id_ = 0;
};

ProcessReport counted_by(const std::function<void(Counting&)>& script) {
  return report_of([script](trace::EventSink& sink) {
    sink.add(trace::RunEnd{});  // which a profile of nvprof's lacks
    Counting run(sink);
    script(run);
  });
}

json kernel_of(const ProcessReport& report) {
  return json::parse(json_of(report))["processes"][0]["kernels"][0];
}

json merged_kernel(const std::vector<ProcessReport>& processes) {
  merge::Merger merger;
  for (const ProcessReport& process : processes) merger.add(process);
  std::string text;
  print_json({.merged = std::move(merger).finish()}, kSummary, {},
             [&](std::string_view piece) { text += piece; });
  return json::parse(text)["merged"]["kernels"][0];
}

// A launch that does that many single-precision operations and moves that many bytes, on a GPU with
// peaks of 100 and 10 of them per nanosecond.
ProcessReport roofline_run(double flops, double bytes, trace::Nanoseconds time) {
  return counted_by([=](Counting& run) {
    const auto give = [&](std::string_view counter, double value) {
      run.give(run.ask(counter, CounterUnit::ratio, CounterKind::roofline), value, time);
    };
    give("flop_count_sp", flops);
    give("flop_sp_efficiency", flops / static_cast<double>(time));
    give("dram_bytes", bytes);
    give("dram_efficiency", 10 * bytes / static_cast<double>(time));
    for (const char* unused : {"flop_count_dp", "flop_dp_efficiency", "flop_count_hp",
                               "flop_hp_efficiency", "flop_count_tensor", "tensor_efficiency"}) {
      give(unused, 0);
    }
  });
}

TEST(Counters, AThroughputIsAveragedOverTimeAndOthersOverLaunches) {
  const json metrics = kernel_of(counted_by([](Counting& run) {
    for (const auto id :
         {run.ask("rate", CounterUnit::bytes_per_second), run.ask("sum", CounterUnit::count)}) {
      run.give(id, 100, 3000, 0);
      run.give(id, 500, 1000, 1);
    }
  }))["metrics"];
  EXPECT_EQ(metrics["rate"]["avg"], 200);
  EXPECT_EQ(metrics["rate"]["total"], nullptr);
  const json sum = {{"min", 100},    {"max", 500},      {"avg", 300},       {"total", 600},
                    {"launches", 2}, {"unit", "count"}, {"reason", nullptr}};
  EXPECT_EQ(metrics["sum"], sum);
}

TEST(Counters, AMissingValueIsNullWithItsReasonAndAWarning) {
  const ProcessReport report = counted_by([](Counting& run) {
    run.fail(run.ask("failed", CounterUnit::ratio), "no loads");
    run.ask("unread", CounterUnit::ratio);
  });
  const json metrics = kernel_of(report)["metrics"];
  EXPECT_EQ(metrics["failed"]["avg"], nullptr);
  EXPECT_EQ(metrics["failed"]["reason"], "no loads");
  EXPECT_EQ(metrics["unread"]["launches"], 0);
  ASSERT_EQ(report.warnings.size(), 2U);
  EXPECT_EQ(report.warnings[0].code, "counter_without_value");
  EXPECT_EQ(report.warnings[1].code, "no_launch_counted");
}

TEST(Counters, ASkippedKernelKeepsItsReasonInAMerge) {
  const ProcessReport report = counted_by([](Counting& run) {
    run.ask("ipc", CounterUnit::ratio);
    run.ask("dram_bytes", CounterUnit::bytes, CounterKind::roofline);
    run.skip(trace::SkipKind::in_graph);
  });
  EXPECT_FALSE(report.complete());
  for (const json& row : {kernel_of(report), merged_kernel({report, report})}) {
    EXPECT_NE(row["metrics"]["ipc"]["reason"].get<std::string>().find("graph"), std::string::npos);
    EXPECT_EQ(row["roofline"]["reason"], row["metrics"]["ipc"]["reason"]);
  }
  EXPECT_EQ(text_of(report).find("Roofline result"), std::string::npos);
}

TEST(Counters, AMergeMatchesCountersByNameWhateverTheirIds) {
  const ProcessReport first = counted_by([](Counting& run) {
    run.give(run.ask("a", CounterUnit::count), 1);
    run.give(run.ask("b", CounterUnit::count), 10);
  });
  const ProcessReport second = counted_by([](Counting& run) {
    run.give(run.ask("b", CounterUnit::count), 30);
    run.give(run.ask("a", CounterUnit::count, CounterKind::event), 7);
  });
  const json row = merged_kernel({report_of([](auto&) {}), first, second});
  EXPECT_EQ(row["metrics"]["a"]["total"], 1);
  EXPECT_EQ(row["metrics"]["b"]["avg"], 20);
  EXPECT_EQ(row["metrics"]["b"]["launches"], 2);
  EXPECT_EQ(row["event_counts"]["a"]["total"], 7);
}

TEST(Roofline, TheBoundIsTheSideNearerItsPeak) {
  EXPECT_EQ(kernel_of(roofline_run(80'000, 1000, 1000))["roofline"]["bound"], "compute");
  EXPECT_EQ(kernel_of(roofline_run(1000, 9000, 1000))["roofline"]["bound"], "memory");
  EXPECT_EQ(kernel_of(roofline_run(1000, 100, 1000))["roofline"]["bound"], "neither");
}

TEST(Roofline, AMergeIsOfAllTheWorkOverAllTheTime) {
  const json roofline =
      merged_kernel({roofline_run(80'000, 1000, 1000), roofline_run(0, 27'000, 3000)})["roofline"];
  EXPECT_EQ(roofline["launches"], 2);
  EXPECT_DOUBLE_EQ(roofline["flops_per_second"], 20e9);
  EXPECT_DOUBLE_EQ(roofline["peak_flops_per_second"], 100e9);
  EXPECT_DOUBLE_EQ(roofline["percent_of_roof"], 70);
  EXPECT_EQ(roofline["bound"], "memory");
}

}  // namespace
}  // namespace gprof_lite::reporters::counters_test
