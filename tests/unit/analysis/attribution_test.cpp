#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "analysis/attribution/attribution.h"
#include "analysis/attribution/launch_index.h"
#include "analysis/attribution/open_ranges.h"
#include "analysis/attribution/work_batch.h"
#include "reporter_testing.h"

namespace gprof_lite::reporters {
namespace {

using attribution::RangeId;
using attribution::RangeInstance;

// Numbers each range by its marker's id, and keeps the call of each piece of work.
struct Recorder final : attribution::Listener {
  attribution::Attribution stage;
  std::vector<attribution::Call> calls;

  void add(const trace::Marker& marker) { stage.add(marker, "", *this); }
  void add(const trace::ApiCall& call) { stage.add(call, *this); }
  void add(const trace::Kernel& work) { stage.add(work.correlation, sample_of(work), *this); }

  std::optional<RangeId> on_start(const trace::Marker& marker, std::string_view /*domain*/,
                                  std::uint64_t /*sequence*/) override {
    return marker.id;
  }
  bool on_end(RangeId /*id*/, const RangeInstance& /*instance*/,
              trace::Nanoseconds /*end*/) override {
    return true;
  }
  void on_drop(RangeId /*id*/, const RangeInstance& /*instance*/) override {}
  void on_work(const attribution::Call& call, const Sample& /*work*/, bool /*first*/) override {
    calls.push_back(call);
  }
};

std::vector<RangeId> ranges_around(const attribution::Call& call) {
  std::vector<RangeId> ids;
  for (const auto* scope = call.scope.get(); scope != nullptr; scope = scope->parent.get()) {
    if (scope->instance->contains(call.time.start)) ids.push_back(scope->instance->marker_id);
  }
  return ids;
}

TEST(Attribution, GivesWorkItsCallThreadAndRangesInnermostFirst) {
  Recorder run;
  run.add(range_start(10, 1, "outer", 5));
  run.add(range_start(11, 2, "ends on another thread", 5));
  run.add(range_start(12, 3, "of another thread", 6));
  run.add(launch(20, 1, 5));
  run.add(range_start(20, 4, "starts with the call", 5));
  run.add(range_end(15, 2, 6));
  run.add(kernel(30, 1));
  ASSERT_EQ(run.calls.size(), 1U);
  EXPECT_EQ(run.calls[0].function, kLaunch);
  EXPECT_EQ(run.calls[0].thread, 5U);
  EXPECT_EQ(ranges_around(run.calls[0]), (std::vector<RangeId>{4, 1}));
}

TEST(Attribution, OnceEnabledNeedsNoRangesAndJoinsWorkThatPrecedesItsCall) {
  Recorder run;
  run.stage.enable();
  run.add(kernel(30, 1));
  run.add(launch(20, 1));
  run.stage.flush(run);
  ASSERT_EQ(run.calls.size(), 1U);
  EXPECT_EQ(run.calls[0].time.start, 20U);
  EXPECT_EQ(run.calls[0].scope, nullptr);
}

// The oldest range ends at every step, which a plain stack would have to copy for.
TEST(Attribution, ScopesAndSlicesGrowWithTheMarkersAndNotWithTheOpenRanges) {
  constexpr std::uint32_t kOpen = 1000;
  constexpr std::uint32_t kRanges = 5000;
  Recorder run;
  for (std::uint32_t id = 1; id <= kRanges; ++id) {
    const trace::Nanoseconds time = std::uint64_t{id} * 10;
    if (id > kOpen) run.add(range_end(time, id - kOpen));
    run.add(range_start(time + 1, id, "job"));
    run.add(launch(time + 2, id));
    run.add(kernel(time + 5, id));
  }
  EXPECT_EQ(ranges_around(run.calls.back()).size(), kOpen);
  std::set<const attribution::Scope*> nodes;
  attribution::WorkBatch batch;
  for (const attribution::Call& call : run.calls) {
    batch.add(call, {});
    const attribution::Scope* scope = call.scope.get();
    while (scope != nullptr && nodes.insert(scope).second) scope = scope->parent.get();
  }
  EXPECT_LE(nodes.size(), 2 * kRanges);
  const auto slices = batch.slices();
  ASSERT_EQ(slices.size(), kRanges);
  for (const auto& slice : slices) {
    EXPECT_EQ(slice.begin, slice.range - 1);
    EXPECT_EQ(slice.end, std::min(slice.range - 1 + kOpen, kRanges));
  }
}

TEST(OpenRanges, NamesEachEndAndKnowsTheLatestStart) {
  attribution::OpenRanges ranges;
  ranges.add(range_start(1, 9, "first"));
  ranges.add(range_start(2, 3, "second"));
  EXPECT_EQ(ranges.latest(), "second");
  EXPECT_EQ(ranges.name_of(range_end(3, 3)), "second");
  EXPECT_EQ(ranges.latest(), "first");
  EXPECT_EQ(ranges.name_of(range_end(4, 3)), std::nullopt);
}

TEST(LaunchIndex, FindsTheLastKernelThatWasRecordedWithEachId) {
  attribution::LaunchIndex index;
  for (const char* text : {"even", "odd", "last"}) index.add(trace::Name{text});
  trace::DetailedKernel last{{{30, 40}, {}, 3000, 3}};
  last.row = 1;
  index.add(last);
  for (std::uint32_t i = 2000; i > 0; --i)
    index.add(trace::DetailedKernel{{{50, 60}, {}, 3 * i, 1 + i % 2}});
  for (std::uint32_t id = 0; id < 6100; ++id) {
    std::string_view expected = id % 2 == 0 ? "even" : "odd";
    if (id == 0 || id % 3 != 0 || id > 6000) expected = "";
    ASSERT_EQ(index.kernel_of(id), id == 3000 ? "last" : expected) << id;
  }
}

TEST(Attribution, AFaultNamesTheLatestKernelsAfterIdsWrap) {
  const ProcessReport report = report_of([](trace::EventSink& sink) {
    sink.add(trace::Name{"after"});
    sink.add(kernel(10, UINT32_MAX - 1));
    trace::DetailedKernel later = kernel(20, 3);
    later.name = kKernel + 1;
    sink.add(later);
    sink.add(trace::FailedCall{30, 1, kLaunch, 700});
  });
  EXPECT_EQ(report.warnings.at(0).failure.value_or(CallFailure{}).kernels,
            (std::vector<std::string>{"after", "k"}));
}

// Live, each thread's events come in a batch, so the caller's may be long past the backward().
TEST(Attribution, BackwardIsInferredWhicheverThreadIsReadFirst) {
  constexpr trace::Nanoseconds kMs = 1'000'000;
  const Script caller = [](trace::EventSink& sink) {
    for (std::uint32_t step = 1; step <= 3; ++step) {
      sink.add(range_start(kMs * step * 10, step, step == 2 ? "second" : "other"));
      sink.add(launch((step * 10 + 1) * kMs, step));
      sink.add(range_end((step * 10 + 5) * kMs, step));
    }
  };
  const Script autograd = [](trace::EventSink& sink) {
    sink.add(trace::ObjectName{"pt_autograd_0", {7, 2, 0}, trace::ObjectKind::thread});
    sink.add(launch(22 * kMs, 10, 2));
    sink.add(launch(27 * kMs, 11, 2));  // between two ranges
  };
  for (const bool caller_first : {true, false}) {
    const ProcessReport report = report_of([&](trace::EventSink& sink) {
      sink.add(trace::Marker{1, "enables attribution", 99, 1});
      (caller_first ? caller : autograd)(sink);
      (caller_first ? autograd : caller)(sink);
      sink.add(kernel(50 * kMs, 10));
      sink.add(kernel(51 * kMs, 11));
    });
    EXPECT_TRUE(report.complete());
    for (const nvtx::Range* range : report.nvtx.value_or(NvtxReport{}).ranges)
      EXPECT_EQ(report.tables(range->inferred).kernels.size(), range->name == "second" ? 1U : 0U);
    EXPECT_NE(text_of(report).find("Inferred for \"second\""), std::string::npos);
  }
}

}  // namespace
}  // namespace gprof_lite::reporters
