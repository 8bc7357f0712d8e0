#include "analysis/timeline/timeline.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "analysis/timeline/lanes.h"
#include "reporters/html/coarsen.h"
#include "reporters/html/frame_table.h"
#include "reporters/html/largest.h"
#include "reporters/trace_event/trace_event.h"
#include "simulated_program.h"

namespace gprof_lite::analysis::timeline_test {
namespace {

using namespace simulation;
using timeline::Category;
using timeline::LaneKind;
using timeline::Lanes;
using timeline::Slice;
using Texts = std::vector<std::string>;

// Each slice as "NAME START-END row N DETAILS", with times from the program's start.
Texts slices_of(const Program& program, Category category) {
  Texts texts;
  lay_out(program.report(), timeline::Detail::demangled, [&](const Slice& slice) {
    if (slice.category != category) return;
    std::string& text = texts.emplace_back(slice.name);
    text += ' ' + std::to_string(slice.time.start - kStart) + '-' +
            std::to_string(slice.time.end - kStart) + " row " + std::to_string(slice.row);
    if (!slice.nests) text += " overflows";
    if (!slice.details.empty()) (text += ' ') += slice.details;
  });
  return texts;
}

trace::Span span(Nanoseconds start, Nanoseconds end) { return {kStart + start, kStart + end}; }

TEST(TimelineRows, TheLowestFreeRowIsReused) {
  timeline::Rows rows;
  for (const Nanoseconds end : {30U, 10U, 20U}) rows.release(rows.acquire(0), end);
  EXPECT_FALSE(rows.has_free(9));
  EXPECT_EQ(rows.acquire(20), 1U);
  EXPECT_EQ(rows.acquire(30), 0U);
  EXPECT_EQ(rows.acquire(30), 2U);
  EXPECT_EQ(rows.acquire(30), 3U);
}

TEST(TimelineStacks, WorkHasItsCallsStackAndInAGraphThatOfItsCaptureToo) {
  Program program;
  for (const std::uint32_t id : {1U, 2U})
    program.add(kStart, trace::Frame{.id = id, .line = 10 * id, .kind = trace::FrameKind::user});
  program.add(kStart, trace::GraphNode{.time = kStart, .id = 9, .stack = 2});
  program.add(kStart + 1, trace::ApiCall{span(1, 2), kCudaLaunchKernel, 1, 5, 0, 1});
  trace::DetailedKernel kernel{{span(3, 4), {0, 1, 7}, 5}};
  program.add(kernel.time.start, kernel);
  kernel.time = span(5, 6);
  kernel.graph = 1;
  kernel.graph_node = 9;
  program.add(kernel.time.start, kernel);

  using Lines = std::vector<std::uint32_t>;
  std::vector<Lines> lines;
  stacks::Tree tree;
  const auto add_lines = [&](const Slice& slice) {
    Lines& own = lines.emplace_back();
    for (const trace::StackId frame : tree.path(slice.stack))
      own.push_back(tree[frame].place->line);
  };
  lay_out(program.report(), timeline::Detail::mangled, add_lines, &tree);
  EXPECT_EQ(lines, (std::vector<Lines>{{10}, {10}, {10, 0, 20}}));
}

TEST(PageFrames, StacksThatDifferOnlyInAddressOrProcessAreOne) {
  stacks::Tree first;
  stacks::Tree second;
  const trace::StackId one = first.child(trace::kNoStack, {.function = "f", .address = 1});
  const trace::StackId other = second.child(trace::kNoStack, {.function = "g"});
  const trace::StackId same = second.child(trace::kNoStack, {.function = "f", .address = 2});
  reporters::html::FrameTable frames;
  const std::uint32_t index = frames.add(first, one);
  EXPECT_EQ(frames.add(second, same), index);
  EXPECT_NE(frames.add(second, other), index);
}

TEST(PagePruning, OfEqualSizesTheEarlierAreKept) {
  EXPECT_EQ(reporters::html::choose_largest({2, 1, 2, 3, 2}, 3),
            (std::vector{true, false, true, true, false}));
}

TEST(TimelineLayout, SlicesOfARowNeverOverlapAndThoseThatNestNeverCross) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  Program program;
  for (int index = 0; index < 300; ++index) {
    const Nanoseconds start = random() % 20'000;
    const trace::Span time = span(start, start + 1 + (random() % 500));
    program.add(time.start, trace::Memset{time, {0, 1, static_cast<std::uint32_t>(index % 2)}});
    program.add(time.start, trace::ApiCall{time, kCudaMalloc, 1});
    program.range("range", time);
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, Nanoseconds> row_ends;
  std::map<std::uint32_t, std::vector<trace::Span>> nested;
  std::map<std::uint32_t, std::set<std::uint32_t>> overflow_rows;
  int count = 0;
  const timeline::Layout layout =
      lay_out(program.report(), timeline::Detail::times_only, [&](const Slice& slice) {
        ++count;
        EXPECT_LE(std::exchange(row_ends[{slice.lane, slice.row}], slice.time.end),
                  slice.time.start);
        if (slice.nests) {
          nested[slice.lane].push_back(slice.time);
        } else {
          overflow_rows[slice.lane].insert(slice.row);
        }
      });
  EXPECT_EQ(count, 900);
  EXPECT_EQ(overflow_rows.size(), 4U);
  for (const timeline::Lane& lane : layout.lanes) {
    EXPECT_EQ(lane.overflow_rows, overflow_rows[lane.id]);
    for (const trace::Span& one : nested[lane.id]) {
      EXPECT_TRUE(std::ranges::none_of(nested[lane.id], [&](const trace::Span& other) {
        return one.start < other.start && other.start < one.end && one.end < other.end;
      })) << lane.name;
    }
  }
}

TEST(TimelineLayout, RangesThatCrossOrNeverEndAreKept) {
  Program program;
  program.call(kCudaMalloc, 1000);
  program.range("endless", {kStart + 5, 0});
  program.range("first", span(20, 60));
  program.range("second", span(40, 80));
  EXPECT_EQ(slices_of(program, Category::range),
            (Texts{"first 20-60 row 1 overflows", "second 40-80 row 2",
                   R"(endless 5-1000 row 0 "unfinished":true)"}));
}

TEST(TimelineLayout, DetailsBelongToTheirOwnSlice) {
  Program program;
  program.launch(0, {.call = 0, .local_bytes = 64});
  program.launch(10, {.name = "_Z1kv", .call = 0, .blocks = 4, .shared_bytes = 8});
  program.copy(10, 3);
  EXPECT_EQ(
      slices_of(program, Category::kernel),
      Texts{
          R"(k() 0-10 row 0 "grid":[4,1,1],"block":[256,1,1],"registers_per_thread":32,"shared_bytes":8)"});
  EXPECT_EQ(
      slices_of(program, Category::copy),
      Texts{
          R"([CUDA memcpy HtoD] 8000-8010 row 0 "bytes":3,"source_memory":"pinned","destination_memory":"device")"});
  EXPECT_EQ(slices_of(program, Category::launch),
            (Texts{"cudaLaunchKernel 0-0 row 0", "cudaLaunchKernel 0-0 row 0",
                   "cudaMemcpy 0-8000 row 0"}));
}

TEST(TimelineLayout, HostLanesComeFirstAndThenEachGpusStreams) {
  Program program;
  program.gpus = 2;
  program.launch(10, {.gpu = 1});
  program.launch(10, {.stream = 9});
  program.launch(10, {.stream = 8});
  program.range("step", span(20'000, 21'000));
  program.add(kStart + 30'000, trace::Window{kStart + 30'000, 0});
  program.add(kStart + 40'000, trace::Window{kStart + 40'000, 1});
  const RunReport run{.processes = {program.report()}};
  const timeline::Timeline whole = timeline::build_timeline(run);
  Texts names;
  for (const timeline::Lane& lane : whole.processes.at(0).layout.lanes)
    names.push_back(lane.device + '/' + lane.name);
  EXPECT_EQ(names, (Texts{"/Profiler", "/NVTX, Thread 1", "/Thread 1", "H100 (0)/Stream 8",
                          "H100 (0)/Stream 9", "H100 (1)/Stream 7"}));
}

TEST(TimelineLimits, StreamsPastTheLimitShareOneLane) {
  Lanes lanes;
  for (std::int64_t stream = 0; stream < 5000; ++stream) {
    Slice slice{span(0, 1), Category::kernel};
    ASSERT_TRUE(lanes.place({LaneKind::stream, 0, stream}, slice));
    ASSERT_EQ(slice.lane, std::min<std::int64_t>(stream, Lanes::kMaxLanes));
  }
  const timeline::Lane last = lanes.layout({}, {}).lanes.back();
  EXPECT_EQ(last.name + " on " + last.device, "Other streams on any device");
}

TEST(TimelineLimits, SlicesPastTheLimitOnRowsAreCountedButANewLaneGetsItsFirstRow) {
  Lanes lanes;
  Slice slice{span(0, 1), Category::range};
  for (std::size_t range = 0; range < Lanes::kMaxRows + 3; ++range) {
    ASSERT_EQ(lanes.open({LaneKind::ranges}, slice), range < Lanes::kMaxRows);
  }
  EXPECT_TRUE(lanes.place({LaneKind::stream, 0, 7}, slice));
  EXPECT_EQ(lanes.layout({}, [](trace::NameId) { return ""; }).left_out, 3U);
}

TEST(TimelineLimits, ATraceThatLacksSlicesSaysSo) {
  Program program;
  program.launch(10);
  const RunReport run{.origin = kStart, .processes = {program.report()}};
  timeline::Timeline whole = timeline::build_timeline(run);
  const auto trace_has = [&](std::string_view part) {
    std::string text;
    reporters::trace_event::write_trace(run, whole, {},
                                        [&](std::string_view piece) { text += piece; });
    EXPECT_TRUE(text.starts_with(reporters::trace_event::kOpening));
    return testing::AssertionResult(text.find(part) != std::string::npos) << text;
  };
  EXPECT_TRUE(trace_has(R"("complete":true,"warnings":[])"));
  whole.processes.at(0).layout.left_out = 464;
  EXPECT_TRUE(trace_has(R"("complete":false)"));
  EXPECT_TRUE(trace_has("The timeline lacks 464 events"));
}

TEST(Coarsening, ShortSlicesAreGroupedAndLongOnesStayAlone) {
  reporters::html::Grouping grouping;
  std::string starts;
  for (const trace::Span time : {span(0, 10), span(50, 60), span(99, 110), span(110, 120),
                                 span(120, 220), span(220, 221), span(221, 222)}) {
    starts += grouping.starts_group(time, 100) ? '[' : '.';
  }
  EXPECT_EQ(starts, "[..[[[.");
}

TEST(Coarsening, TheFinestResolutionThatFitsIsChosen) {
  Program program;
  for (Nanoseconds start = 0; start < kMs; start += kUs) {
    program.add(kStart + start, trace::Memset{span(start, start + 100)});
  }
  const RunReport run{.processes = {program.report()}};
  const timeline::Timeline whole = timeline::build_timeline(run);
  const std::pair<std::uint64_t, Nanoseconds> cases[] = {
      {1000, 0}, {999, 2 * kUs}, {100, 10 * kUs}, {99, 20 * kUs}, {1, kMs}};
  for (const auto& [max_groups, resolution] : cases) {
    EXPECT_EQ(reporters::html::choose_resolution(whole, max_groups), resolution) << max_groups;
  }
}

}  // namespace
}  // namespace gprof_lite::analysis::timeline_test
