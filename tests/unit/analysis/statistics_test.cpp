#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "analysis/names.h"
#include "analysis/summary/durations.h"
#include "analysis/summary/process_statistics.h"

namespace gprof_lite::analysis {
namespace {

TEST(Durations, AgreeWithTheSortedValuesAfterMerging) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::vector<std::uint64_t> values(1 + (random() % 500));
    const std::uint64_t magnitudes = 1 + (random() % 44);
    std::array<Durations, 3> parts;
    for (std::uint64_t& value : values) {
      const std::uint64_t limit = std::uint64_t{2} << (random() % magnitudes);
      value = random() % limit;
      parts[random() % parts.size()].add(value);
    }
    Durations durations;
    for (const Durations& part : parts) durations.merge(part);
    std::ranges::sort(values);
    const std::uint64_t total = std::accumulate(values.begin(), values.end(), std::uint64_t{0});
    EXPECT_EQ(durations.total(), total);
    EXPECT_EQ(durations.average(), total / values.size());
    EXPECT_EQ(durations.min(), values.front());
    EXPECT_EQ(durations.max(), values.back());

    const auto count = static_cast<double>(values.size());
    double squares = 0;
    for (const std::uint64_t value : values) {
      squares += std::pow(static_cast<double>(value) - (static_cast<double>(total) / count), 2);
    }
    const double deviation = std::sqrt(squares / count);
    EXPECT_NEAR(static_cast<double>(durations.standard_deviation()), deviation,
                0.5 + (deviation * 1e-9));
    for (const unsigned percent : {50U, 99U}) {
      const auto exact = static_cast<double>(values[(((values.size() * percent) + 99) / 100) - 1]);
      EXPECT_NEAR(static_cast<double>(durations.percentile(percent)), exact, exact * 0.01);
    }
  }
}

TEST(Durations, ASmallSpreadOfLongDurationsIsPrecise) {
  Durations durations;
  for (unsigned index = 0; index < 1000; ++index) {
    durations.add(100'000'000'000 + (std::uint64_t{index % 2} * 20));
  }
  EXPECT_EQ(durations.standard_deviation(), 10U);
}

TEST(ProcessStatistics, KernelsAreGroupedBySymbolAcrossDevicesAndCallsById) {
  ProcessStatistics statistics;
  statistics.add(trace::Name{"_Z1kv"});
  statistics.add(trace::Kernel{.time = {1, 11}, .queue = {.device = 0}, .name = 1});
  statistics.add(trace::Kernel{.time = {1, 31}, .queue = {.device = 1}, .name = 1});
  statistics.add(trace::ApiCall{.time = {1, 2}, .function = {31, trace::ApiLayer::runtime}});
  statistics.add(trace::ApiCall{.time = {1, 3}, .function = {215, trace::ApiLayer::runtime}});
  const ProcessReport report = statistics.report();
  ASSERT_EQ(report.kernels.size(), 1U);
  EXPECT_EQ(report.kernels[0].name, "k()");
  EXPECT_EQ(report.kernels[0].durations.total(), 40U);
  ASSERT_EQ(report.api_calls.size(), 2U);
  EXPECT_EQ(report.api_calls[0].name, "cudaMemcpy");
  EXPECT_EQ(report.api_calls[1].name, "cudaMemcpy");
}

TEST(ProcessStatistics, WorkWithoutValidTimesIsCountedApart) {
  ProcessStatistics statistics;
  statistics.add(trace::DriverReady{1});
  statistics.add(trace::Window{.open = 1});
  for (const trace::Span time : {trace::Span{0, 0}, {5, 0}, {5, 5}, {0, 9}, {5, 7}}) {
    statistics.add(trace::Memset{.time = time, .bytes = 10});
  }
  statistics.add(trace::ApiCall{.time = {5, 5}});
  const ProcessReport report = statistics.report();
  EXPECT_EQ(report.copies.at(0).durations.count(), 1U);
  EXPECT_EQ(report.copies.at(0).untimed, 4U);
  EXPECT_EQ(report.copies.at(0).bytes, 50U);
  EXPECT_EQ(report.api_calls.at(0).durations.count(), 1U);
  EXPECT_FALSE(report.complete());
}

TEST(ProcessStatistics, ANamedProcessAndTheEndOfItsRunAreReported) {
  ProcessStatistics statistics;
  statistics.add(trace::ObjectName{"rank 0", {7, 0, 0}, trace::ObjectKind::process});
  statistics.add(trace::RunEnd{.origin = 5, .signal = 9});
  const ProcessReport report = statistics.report();
  EXPECT_EQ(report.command, "rank 0");
  EXPECT_EQ(report.run.value_or(trace::RunEnd{}).exit_status(), 137);
}

TEST(ProcessStatistics, EveryKindOfProblemHasItsOwnCode) {
  constexpr auto kKinds = static_cast<std::size_t>(last_of(trace::ProblemKind{})) + 1;
  ProcessStatistics statistics;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    statistics.add(trace::Problem{1, "why", static_cast<trace::ProblemKind>(kind)});
  }
  const ProcessReport report = statistics.report();
  std::set<std::string_view> codes;
  for (const Warning& warning : report.warnings) codes.insert(warning.code);
  EXPECT_EQ(codes.size(), kKinds);
}

TEST(TallyTable, OperationsThatShareASlotKeepTheirOwnCounts) {
  TallyTable table;
  for (int round = 0; round < 5; ++round) {
    for (std::uint16_t id = 0; id < 3000; ++id) {
      ++table[Operation::kernel(id)].untimed;
      ++table[Operation::call({id, trace::ApiLayer::runtime})].untimed;
    }
  }
  EXPECT_EQ(std::distance(table.begin(), table.end()), 6000);
  for (const auto& [operation, tally] : table) EXPECT_EQ(tally.untimed, 5);
}

TEST(Names, AreDemangledAsCxxfiltDoes) {
  EXPECT_EQ(demangle("_Z6addVecPfS_S_"), "addVec(float*, float*, float*)");
  EXPECT_EQ(demangle("_Z4gemmILi128ELb1EEvPKf"), "void gemm<128, true>(float const*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Z99broken"), "_Z99broken");
}

}  // namespace
}  // namespace gprof_lite::analysis
