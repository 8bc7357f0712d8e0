#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "analysis/merge/merger.h"
#include "reporter_testing.h"
#include "reporters/text/merged.h"

namespace gprof_lite::reporters {
namespace {

using Json = nlohmann::json;
using trace::Nanoseconds;

RunReport merged(std::vector<ProcessReport> processes) {
  merge::Merger merger;
  for (const ProcessReport& process : processes) merger.add(process);
  return {.processes = std::move(processes), .merged = std::move(merger).finish()};
}

std::string merged_text(const RunReport& run, const Views& views = kSummary,
                        const Style& style = {}) {
  std::string out = text::member_warning_lines(*run.merged);
  text::print_merged(*run.merged, run.complete(), views, style,
                     [&](std::string_view piece) { out += piece; });
  return out;
}

Json document_of(const RunReport& run) {
  std::string out;
  print_json(run, kSummary, {}, [&](std::string_view piece) { out += piece; });
  return Json::parse(out);
}

std::vector<std::string_view> codes_of(const RunReport& run) {
  std::vector<std::string_view> codes;
  for (const Warning& warning : run.merged->warnings) codes.push_back(warning.code);
  return codes;
}

Row row(const std::string& name, Nanoseconds time) {
  Row row{.name = name, .mangled_name = name};
  row.durations.add(time);
  return row;
}

ProcessReport rank(std::uint32_t number, std::vector<Row> kernels = {}) {
  ProcessReport report{.pid = 100 + number, .rank = number, .host = "node", .traced = true};
  report.kernels = std::move(kernels);
  return report;
}

// A seeded process. Its kernels take their ids from `names`, whose order differs between processes.
class RandomWork {
 public:
  static constexpr std::array kNames = {"k", "_Z1fi", "_Z1ff", "scale", "solver", "io"};
  static constexpr std::size_t kKernels = 4;  // the other names are domains
  using Order = std::array<std::size_t, kNames.size()>;

  static Order send_names(trace::EventSink& sink, unsigned seed) {
    Order places{};
    std::iota(places.begin(), places.end(), 0);
    std::ranges::shuffle(places, std::mt19937(seed));
    Order ids{};
    for (std::size_t place = 0; place < places.size(); ++place) {
      sink.add(trace::Name{kNames[places[place]]});
      ids[places[place]] = kKernel + 1 + place;
    }
    return ids;
  }

  // Processes with different numbers have different times and ids.
  RandomWork(unsigned seed, std::uint32_t number)
      : random_((seed * 100) + number), now_((number + 1ULL) << 40), id_(number << 20) {}

  void send(trace::EventSink& sink, const Order& ids, std::uint32_t threads) {
    for (std::uint32_t left = below(60); left > 0; --left) {
      const std::uint32_t thread = below(2) % threads;
      const std::uint32_t range = ++id_;
      trace::Marker start = range_start(++now_, range, below(2) == 0 ? "step" : "load", thread);
      if (below(2) == 0) start.domain = static_cast<trace::NameId>(ids[kKernels + below(2)]);
      sink.add(start);
      sink.add(launch(++now_, ++id_, thread));
      send_work(sink, ids);
      sink.add(range_end(now_ += duration(), range, thread));
    }
  }

 private:
  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  Nanoseconds duration() { return 1 + below(1U << below(28)); }

  void send_work(trace::EventSink& sink, const Order& ids) {
    const trace::Span time{now_, now_ + duration()};
    trace::Kernel work = kernel(now_, id_, below(10) == 0 ? 0 : duration());
    work.name = static_cast<trace::NameId>(ids[below(kKernels)]);
    sink.add(work);
    if (below(3) == 0) {
      sink.add(trace::Copy{time, kQueue, id_, below(999), static_cast<trace::CopyKind>(below(3))});
    }
    if (below(5) == 0) sink.add(trace::Memset{time, kQueue, id_, below(999)});
    sink.add(trace::UnifiedMemory{.time = time,
                                  .value = below(99'999),
                                  .source = below(2),
                                  .destination = below(2),
                                  .kind = static_cast<trace::UnifiedMemoryKind>(1 + below(8))});
  }

  std::mt19937 random_;
  Nanoseconds now_;
  std::uint32_t id_;
};

constexpr std::uint32_t kRandomRanks = 6;

std::vector<ProcessReport> random_ranks(unsigned seed) {
  std::vector<ProcessReport> processes;
  for (std::uint32_t number = 0; number < kRandomRanks; ++number) {
    processes.push_back(report_of([=](trace::EventSink& sink) {
      RandomWork(seed, number).send(sink, RandomWork::send_names(sink, number), 2);
    }));
    processes.back().rank = number;
  }
  return processes;
}

// Holds that all of a process's figures are in the merged object. Sums of squares are not exact.
void expect_same_figures(const Json& process, const Json& sum) {
  if (!process.is_structured()) {
    EXPECT_EQ(process, sum);
    return;
  }
  if (process.is_array()) {
    ASSERT_EQ(process.size(), sum.size());
    for (std::size_t at = 0; at < process.size(); ++at) expect_same_figures(process[at], sum[at]);
    return;
  }
  for (const auto& [key, value] : process.items()) {
    SCOPED_TRACE(key);
    if (key == "stddev_ns" && !value.is_null()) {
      EXPECT_NEAR(value.get<double>(), sum.at(key).get<double>(), 1);
    } else if (key != "thread" && key != "deciles_ns") {
      expect_same_figures(value, sum.at(key));
    }
  }
}

TEST(Merge, EqualsFoldingAllEventsIntoOneProcess) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const ProcessReport all = report_of([=](trace::EventSink& sink) {
      const RandomWork::Order ids = RandomWork::send_names(sink, seed);
      for (std::uint32_t number = 0; number < kRandomRanks; ++number) {
        RandomWork(seed, number).send(sink, ids, 1);
      }
    });
    Json one = Json::parse(json_of(all))["processes"][0];
    Json sum = document_of(merged(random_ranks(seed)))["merged"];
    for (Json* ranges : {&one["nvtx_ranges"], &sum["nvtx_ranges"]}) {
      std::ranges::sort(ranges->get_ref<Json::array_t&>(), [](const Json& left, const Json& right) {
        return std::tie(left["domain"], left["name"]) < std::tie(right["domain"], right["name"]);
      });
    }
    for (const char* key :
         {"devices", "kernels", "copies", "api_calls", "nvtx_ranges", "unified_memory"}) {
      ASSERT_FALSE(one[key].empty()) << key;
      expect_same_figures(one[key], sum[key]);
    }
  }
}

TEST(Merge, ASpreadIsOfEachProcessTotal) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Json document = document_of(merged(random_ranks(seed)));
    for (const char* key : {"kernels", "copies", "api_calls", "nvtx_ranges"}) {
      for (const Json& sum : document["merged"][key]) {
        std::map<std::size_t, Nanoseconds> totals;
        for (std::size_t index = 0; index < kRandomRanks; ++index) {
          for (const Json& own : document["processes"][index][key]) {
            const bool same = own["name"] == sum["name"] &&
                              own.value("domain", Json()) == sum.value("domain", Json());
            if (same && own["calls"] > 0) totals[index] += own["total_ns"].get<Nanoseconds>();
          }
        }
        using Total = decltype(totals)::value_type;
        const auto least = std::ranges::min_element(totals, {}, &Total::second);
        const auto most = std::ranges::max_element(totals, {}, &Total::second);
        ASSERT_FALSE(totals.empty());
        const Json expected{{"processes", totals.size()},
                            {"min_ns", least->second},
                            {"avg_ns", sum["total_ns"].get<Nanoseconds>() / totals.size()},
                            {"max_ns", most->second},
                            {"fastest", least->first},
                            {"slowest", most->first}};
        EXPECT_EQ(sum["spread"], expected) << seed << sum["name"];
      }
    }
  }
}

TEST(Merge, TheOrderOfTheInputsDoesNotShow) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::vector<ProcessReport> processes = random_ranks(seed);
    processes[1].rank.reset();
    processes[1].host = "elsewhere";
    const std::string expected = merged_text(merged(processes), kSummary, {.csv = true});
    std::ranges::shuffle(processes, std::mt19937(seed));
    EXPECT_EQ(merged_text(merged(processes), kSummary, {.csv = true}), expected) << seed;
  }
}

TEST(Merge, TheTableHasEachRowsSpreadAndNamesTheSlowest) {
  const RunReport run = merged({rank(0, {row("k", 1000)}), rank(1, {row("k", 5000)}),
                                rank(2, {row("k", 3000), row("only", 1000)})});
  EXPECT_EQ(merged_text(run, {.gpu_summary = true}),
            "======== Merged result: 3 processes on 1 host, ranks 0-2\n"
            "            Type  Time(%)      Time     Calls       Avg       Min       Max"
            "  Procs     Least      Mean      Most  Slowest  Name\n"
            " GPU activities:   90.00%  9.0000us         3  3.0000us  1.0000us  5.0000us"
            "      3  1.0000us  3.0000us  5.0000us   rank 1     k\n"
            "                   10.00%  1.0000us         1  1.0000us  1.0000us  1.0000us"
            "      1  1.0000us  1.0000us  1.0000us   rank 2  only\n"
            "======== Slowest by total GPU time: rank 1 (node:101) with 5.0000us; the mean is "
            "3.3330us, and rank 0 has the least, 1.0000us.\n"
            "======== Least, Mean and Most compare the Time of the processes that have the row. In "
            "a collective, the longest is the one that waited for the others.\n");
}

TEST(Merge, TheRankThatWaitsInACollectiveIsNotTheSlowest) {
  for (const char* reduce : {"ncclDevKernel_AllReduce_Sum_f32_RING_LL", "void ncclKernel<float>()",
                             "_Z10ncclKernelIfEvv"}) {
    SCOPED_TRACE(reduce);
    const Json sum = document_of(merged({rank(0, {row("k", 100), row(reduce, 950)}),
                                         rank(1, {row("k", 900), row(reduce, 50)})}))["merged"];
    EXPECT_EQ(sum["spread"]["measure"], "gpu_time_outside_nccl");
    EXPECT_EQ(sum["spread"]["slowest"], 1);
    EXPECT_EQ(sum["spread"]["max_ns"], 900);
  }
}

TEST(Merge, WithoutGpuWorkTheCallsAreMeasuredAndWithoutThoseNothing) {
  ProcessReport caller = rank(1);
  caller.api_calls = {row("cudaMalloc", 5)};
  const Json spread = document_of(merged({rank(0), caller}))["merged"]["spread"];
  EXPECT_EQ(spread["measure"], "api_time");
  EXPECT_EQ(spread["processes"], 1);
  EXPECT_TRUE(document_of(merged({rank(0)}))["merged"]["spread"].is_null());
}

TEST(Merge, ATieGoesToTheLowestRank) {
  const RunReport run =
      merged({rank(1, {row("k", 5)}), rank(0, {row("k", 5)}), rank(2, {row("k", 5)})});
  EXPECT_EQ(run.merged->kernels[0].spread.value_or(Spread()).slowest, 1);
  EXPECT_EQ(run.merged->kernels[0].spread.value_or(Spread()).fastest, 1);
  EXPECT_NE(merged_text(run).find("rank 0 (node:100) with 5ns, in a tie of 3."), std::string::npos);
}

TEST(Merge, WorkThatWasNotTimedIsNoTotalOfZero) {
  Row untimed{.name = "k", .mangled_name = "k"};
  untimed.untimed = 2;
  const Json kernel =
      document_of(merged({rank(0, {untimed}), rank(1, {row("k", 9)})}))["merged"]["kernels"][0];
  EXPECT_EQ(kernel["untimed"], 2);
  EXPECT_EQ(kernel["spread"]["processes"], 1);
  EXPECT_EQ(kernel["spread"]["min_ns"], 9);
  EXPECT_TRUE(
      document_of(merged({rank(0, {untimed})}))["merged"]["kernels"][0]["spread"].is_null());
}

TEST(Merge, KernelsAreOneBySymbolAndCallsByName) {
  ProcessReport process = rank(0, {row("f()", 1), row("f()", 2)});
  process.kernels[0].mangled_name = "_Z1fv";
  process.kernels[1].mangled_name = "_ZL1fv";
  process.api_calls = {row("cudaMemcpy", 3), row("cudaMemcpy", 4)};
  process.api_calls[1].muted = true;
  const RunReport run = merged({process});
  const Tables& tables = *run.merged;
  EXPECT_EQ(tables.kernels.size(), 2);
  ASSERT_EQ(tables.api_calls.size(), 1);
  EXPECT_TRUE(tables.api_calls[0].muted);
  EXPECT_EQ(tables.api_calls[0].spread.value_or(Spread()).processes, 1);
  EXPECT_EQ(tables.api_calls[0].spread.value_or(Spread()).min, 7);
}

TEST(Merge, ADeviceOfSeveralModelsHasNoName) {
  std::vector processes = {rank(0), rank(1), rank(2)};
  for (ProcessReport& process : processes) process.devices = {{0, "A"}, {1, "A"}};
  processes[1].devices[1] = "B";
  EXPECT_EQ(document_of(merged(processes))["merged"]["devices"],
            Json::parse(R"([{"id": 0, "name": "A"}, {"id": 1, "name": null}])"));
}

TEST(Merge, NamesStayText) {
  ProcessReport process = rank(0, {row("=k\"\x1b", 5)});
  process.rank.reset();
  process.host = "@h\n";
  const RunReport run = merged({process});
  EXPECT_NE(merged_text(run, kSummary, {.csv = true}).find(R"(,"'@h?:100","'=k""?")"),
            std::string::npos);
  EXPECT_NE(merged_text(run).find("@h?:100  =k\"?\n"), std::string::npos);
}

TEST(Merge, LongNamesFitTheTerminal) {
  const RunReport run = merged({rank(0, {row(std::string(300, 'k'), 5)})});
  const std::string out = merged_text(run, kSummary, {.terminal_width = 180});
  const std::size_t start = out.find(" GPU activities:");
  EXPECT_LE(out.find('\n', start) - start, 180);
  EXPECT_NE(merged_text(run).find(std::string(300, 'k')), std::string::npos);
}

TEST(Members, TakeTheFirstNameThatNoOtherHas) {
  const merge::Members members({{.rank = 0, .host = "a", .pid = 1},
                                {.rank = 1, .host = "a", .pid = 2},
                                {.rank = 1, .host = "b", .pid = 2},
                                {.pid = 7, .file = "x/one.nvvp"},
                                {.pid = 7, .file = "x/run.nvvp"},
                                {.pid = 7, .file = "y/run.nvvp"}});
  EXPECT_EQ(members.list({5, 4, 3, 2, 0}), "rank 0, b:2, one.nvvp, x/run.nvvp, y/run.nvvp");
  EXPECT_EQ(members.full_name(2), "rank 1 (b:2)");
}

TEST(MergeWarnings, EqualOnesAreOneLineAndMakeTheResultIncomplete) {
  std::vector<ProcessReport> processes;
  for (std::uint32_t number = 0; number < 256; ++number) {
    std::vector<Warning>& warnings = processes.emplace_back(rank(number)).warnings;
    warnings.push_back({"muted", "Everywhere.", false});
    if (number < 3 || number == 200) warnings.push_back({"cut_off", "Some."});
  }
  EXPECT_TRUE(merged_text(merged(processes))
                  .starts_with("======== Warning: ranks 0-2, 200: Some.\n"
                               "======== Note: all 256 processes: Everywhere.\n"
                               "======== Merged result (incomplete): 256 processes"));
}

TEST(MergeWarnings, GapsInTheRanksAreNamed) {
  const RunReport run = merged({rank(4'000'000'000), rank(1), rank(3)});
  ASSERT_EQ(codes_of(run), std::vector<std::string_view>{"missing_ranks"});
  EXPECT_NE(run.merged->warnings[0].message.find("ranks 0, 2, 4-3999999999."), std::string::npos);
  EXPECT_FALSE(run.complete());
}

TEST(MergeWarnings, ASharedRankDiffersFromOneProcessGivenTwice) {
  ProcessReport worker = rank(0);
  worker.pid = 5;
  EXPECT_EQ(codes_of(merged({rank(0), worker})), std::vector<std::string_view>{"duplicate_ranks"});
  EXPECT_EQ(codes_of(merged({rank(0), rank(0)})),
            std::vector<std::string_view>{"duplicate_process"});
  EXPECT_TRUE(merged({rank(0), rank(0), worker}).complete());
}

// Each range runs twice, and launches a kernel each time.
ProcessReport with_ranges(const std::string& prefix, std::uint32_t count) {
  ProcessReport process = report_of([=](trace::EventSink& sink) {
    Nanoseconds now = 1;
    for (std::uint32_t id = 0; id < 2 * count; ++id) {
      sink.add(range_start(now++, id, prefix + std::to_string(id / 2)));
      sink.add(launch(now, id + 1));
      sink.add(kernel(now, id + 1));
      sink.add(range_end(now += 5, id));
      ++now;
    }
  });
  process.host = prefix;
  return process;
}

TEST(MergedRanges, NewNamesStopAtTheLimitAndKnownOnesGoOnCounting) {
  constexpr std::uint32_t kEach = 40'000;
  const RunReport run =
      merged({with_ranges("a", kEach), with_ranges("b", kEach), with_ranges("a", 1)});
  const std::vector<const merge::MergedRange*> ranges = run.merged->ranges.sorted();
  EXPECT_EQ(ranges.size(), attribution::kMaxRanges);
  EXPECT_EQ(run.merged->ranges.left_out().at(attribution::Limit::ranges),
            2 * ((2 * std::size_t{kEach}) - ranges.size()));
  EXPECT_EQ(ranges[0]->name, "a0");
  EXPECT_EQ(ranges[0]->spread.processes, 2);
  EXPECT_EQ(std::ranges::count(codes_of(run), "range_limit"), 1);
  EXPECT_FALSE(run.complete());
}

TEST(MergedRanges, TheirStatisticsStopAtTheLimit) {
  merge::Merger merger;
  Tally wide;  // with a histogram of over 20 KB
  for (std::uint64_t index = 0; index < 4000; ++index) wide.durations.add(1ULL << (index % 51));
  for (const char* prefix : {"a", "b", "c"}) {
    ProcessReport process = with_ranges(prefix, 2000);
    if (!process.nvtx) FAIL();
    const auto ranges = std::make_shared<std::deque<nvtx::Range>>(*process.nvtx->owner);
    process.nvtx->ranges.clear();
    for (nvtx::Range& range : *ranges) {
      range.work[Operation::kernel(kKernel)] = wide;
      process.nvtx->ranges.push_back(&range);
    }
    merger.add(process);
  }
  const auto report = std::move(merger).finish();
  std::size_t bytes = 0;
  std::uint64_t instances = report->ranges.left_out().at(attribution::Limit::statistics);
  for (const merge::MergedRange* range : report->ranges.sorted()) {
    instances += range->operations();
    for (const auto& [id, work] : range->work) bytes += work.durations.heap_bytes();
  }
  EXPECT_LE(bytes, attribution::kMaxStatisticsBytes + (std::size_t{64} << 10));
  EXPECT_EQ(instances, 12'000);
}

TEST(MergedRanges, LongNamesWithOneStemAreOneRange) {
  const std::string stem(260, 'r');
  const RunReport run = merged({with_ranges(stem + "b", 1), with_ranges(stem + "a", 1)});
  ASSERT_EQ(run.merged->ranges.sorted().size(), 1);
  EXPECT_EQ(run.merged->ranges.sorted()[0]->name, stem + "a0");
}

}  // namespace
}  // namespace gprof_lite::reporters
