// The expected numbers and tables are what nvprof 12.9 prints for the same values.

#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <random>
#include <set>

#include "analysis/names.h"
#include "base/text.h"
#include "reporter_testing.h"
#include "reporters/text/blocks.h"
#include "reporters/text/messages.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

std::string cell(std::uint64_t value, Content content, std::size_t width, const Style& style = {}) {
  const Column columns[] = {{"", content, width}};
  const Cell cells[] = {value};
  std::string line;
  Table(columns, style).append_row(line, cells);
  line.pop_back();
  return line.substr(line.find_first_not_of(' '));
}

TEST(Numbers, TimesTakeTheFirstUnitBelowAThousand) {
  EXPECT_EQ(cell(0, Content::time, 8), "0ns");
  EXPECT_EQ(cell(999, Content::time, 8), "999ns");
  EXPECT_EQ(cell(1000, Content::time, 8), "1.0000us");
  EXPECT_EQ(cell(999'999, Content::time, 8), "1000.0us");
  EXPECT_EQ(cell(362'580'000, Content::time, 8), "362.58ms");
  EXPECT_EQ(cell(1'234'000'000'000, Content::time, 8), "1.2e+03s");
}

TEST(Numbers, SizesAndRatesStepBy1024ButSwitchAtAThousand) {
  EXPECT_EQ(cell(999, Content::size, 8), "999B");
  EXPECT_EQ(cell(1000, Content::size, 8), "0.9766KB");
  EXPECT_EQ(cell(999, Content::rate, 10), "999.000B/s");
  EXPECT_EQ(cell(std::uint64_t{5000} << 30, Content::rate, 10), "5000.0GB/s");
  EXPECT_EQ(cell(std::uint64_t{20000} << 30, Content::rate, 10), "2e+04GB/s");
}

TEST(Numbers, AFixedUnitGivesExponentsInTextButNotInCsv) {
  EXPECT_EQ(cell(28'316, Content::time, 8, {.time_unit = TimeUnit::ns}), "2.83e+04");
  EXPECT_EQ(cell(2000, Content::time, 8, {.time_unit = TimeUnit::ms}), "2.00e-03");
  EXPECT_EQ(cell(2000, Content::time, 8, {.csv = true, .time_unit = TimeUnit::ms}), "0.002000");
}

TEST(Numbers, FixedDecimalsAreThoseOfPrintf) {
  for (unsigned seed = 0; seed < 50'000; ++seed) {
    std::mt19937_64 random(seed);
    const std::uint64_t whole = random();
    const double value =
        static_cast<double>(whole >> (random() % 64)) * (seed % 2 == 0 ? 1e-9 : 0x1p-10);
    const auto decimals = static_cast<int>(seed % 7);
    std::array<char, 64> expected{};
    std::snprintf(expected.data(), expected.size(), "%.*f", decimals, value);
    std::string text;
    append_fixed(text, value, decimals);
    ASSERT_EQ(text, expected.data());
  }
}

ProcessStatistics traced_process() {
  ProcessStatistics statistics;
  statistics.add(trace::Name{"./app"});
  statistics.add(trace::ProcessStart{.pid = 7, .command = 1});
  statistics.add(trace::DriverReady{1});
  statistics.add(trace::Window{.open = 1});
  return statistics;
}

TEST(Summary, AnEmptySectionSaysSoInItsPlace) {
  ProcessStatistics statistics = traced_process();
  const std::string opening = "==7== Profiling result:\n";
  EXPECT_EQ(text_of(statistics.report()),
            opening + "No kernels were profiled.\nNo API activities were profiled.\n");
  statistics.add(trace::ApiCall{.time = {5, 5}, .function = {20, trace::ApiLayer::runtime}});
  EXPECT_EQ(text_of(statistics.report()), opening + R"(No kernels were profiled.
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
      API calls:    0.00%       0ns         1       0ns       0ns       0ns  cudaMalloc
)");
}

TEST(Summary, KernelsAndCopiesShareOneSectionFromTheLargestDown) {
  ProcessStatistics statistics = traced_process();
  statistics.add(trace::Name{"k"});
  statistics.add(trace::Kernel{.time = {1, 2001}, .name = 2});
  statistics.add(trace::Kernel{.time = {1, 1002}, .name = 2});
  statistics.add(trace::Copy{.time = {1, 6001}, .kind = trace::CopyKind::host_to_device});
  statistics.add(trace::Memset{.time = {1, 1000}});
  EXPECT_EQ(text_of(statistics.report()), R"(==7== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   60.00%  6.0000us         1  6.0000us  6.0000us  6.0000us  [CUDA memcpy HtoD]
                   30.01%  3.0010us         2  1.5000us  1.0010us  2.0000us     k
                    9.99%     999ns         1     999ns     999ns     999ns  [CUDA memset]
No API activities were profiled.
)");
}

TEST(Summary, UnifiedMemoryEventsGoToTheRightDeviceAndRow) {
  using enum trace::UnifiedMemoryKind;
  constexpr std::uint32_t kCpu = trace::UnifiedMemory::kCpu;
  ProcessStatistics statistics = traced_process();
  statistics.add(trace::Name{"GPU"});
  for (const std::uint32_t id : {0U, 1U, 2U}) statistics.add(trace::Device{id, 2});
  const auto add = [&](trace::UnifiedMemoryKind kind, std::uint64_t value, std::uint64_t end,
                       std::uint32_t from, std::uint32_t to, std::uint32_t flags = 0) {
    statistics.add(trace::UnifiedMemory{{1, end}, value, 0, from, to, flags, kind});
  };
  add(host_to_device, 4096, 1001, 0, 0);
  add(host_to_device, 4097, 1002, 0, 0);
  add(host_to_device, 4097, 1002, 0, 0);
  add(device_to_host, 100, 6, 1, 0);
  add(gpu_fault, 7, 3001, 0, 0);
  add(cpu_fault, 1, 0, 0, 0);
  add(thrash, 8192, 0, 3, 0, 1);
  add(thrash, 16384, 0, 1, 0);
  add(throttle, 0, 701, 1, 0);
  add(throttle, 0, 901, 0, 0, 1);
  add(remote_map, 65536, 0, 0, kCpu);
  add(remote_map, 32768, 51, kCpu, 1);
  add(remote_map, 4096, 71, 0, 1);
  add(device_to_device, 1 << 20, 1235, 0, 1);
  add(host_to_device, 999, 0, 1, 1);
  const ProcessReport report = statistics.report();
  EXPECT_EQ(unified_memory_block(report.unified_memory.value_or(UnifiedMemoryStatistics()),
                                 report.objects, 7, {}),
            R"text(
==7== Unified Memory profiling result:
Device "GPU (0)"
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
       3  4.0000KB  4.0000KB  4.0010KB  12.00195KB  3.002000us  Host To Device
       1         -         -         -           -  3.000000us  Gpu page fault groups
       2  12.000KB  8.0000KB  16.000KB  24.00000KB           -  Memory thrashes
       2  34.000KB  4.0000KB  64.000KB  68.00000KB           -  Remote mapping from device
       1  1.0000MB  1.0000MB  1.0000MB  1.000000MB  1.234000us  Transfers from Device
Device "GPU (1)"
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
       1      100B      100B      100B        100B         5ns  Device To Host
       1         -         -         -           -       700ns  Page throttles
       1  8.0000KB  8.0000KB  8.0000KB  8.000000KB           -  Memory thrashes
       2  18.000KB  4.0000KB  32.000KB  36.00000KB           -  Remote mapping to device
       1  1.0000MB  1.0000MB  1.0000MB  1.000000MB  1.234000us  Transfers to Device
Total CPU Page faults: 1
Total CPU thrashes: 1
Total CPU throttles: 1
Total remote mappings from CPU: 1
Total remote mappings to CPU: 1
)text");
}

TEST(Printable, KeepsTextAndReplacesTheRest) {
  EXPECT_EQ(printable("grün 核 🙂"), "grün 核 🙂");
  EXPECT_EQ(printable("a\tb\n\x1b[0m\x7f"), "a?b??[0m?");
  EXPECT_EQ(printable("\xc2\x9b"), "?");        // the one-character escape
  EXPECT_EQ(printable("\xc0\x80"), "??");       // overlong
  EXPECT_EQ(printable("\xed\xa0\x80"), "???");  // a surrogate
  EXPECT_EQ(printable("\xe6\xa0"), "??");       // cut short
}

TEST(Shorten, DropsScopesFirstAndThenShowsWhereNamesDiffer) {
  const std::string common = "void at::native::elementwise_kernel<128, 4, at::native::Functor<" +
                             std::string(80, 'x') + ", ";
  EXPECT_EQ(shorten({"ns::short", "void at::native::(anonymous namespace)::fill<c10::Half>(int)",
                     common + "at::native::Add>>(int)", common + "at::native::Mul>>(int)"},
                    48),
            (std::vector<std::string>{"ns::short", "fill<Half>(int)",
                                      "elementwise_kernel<12...Add>>(int)",
                                      "elementwise_kernel<12...Mul>>(int)"}));
}

TEST(Shorten, NamesFitStayDistinctAndStayText) {
  constexpr std::array kPieces = {"a::", "b::", "<", "int, ", "é", "核", "xxxxxxxxxxxxxxxx"};
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::string> names(40, std::string(random() % 100, 'p'));
    for (std::string& name : names) {
      for (auto left = random() % 12; left > 0; --left) name += kPieces[random() % kPieces.size()];
    }
    const std::size_t width = 32 + (random() % 60);
    const std::vector<std::string> result = shorten(names, width);
    EXPECT_EQ(std::set(result.begin(), result.end()).size(),
              std::set(names.begin(), names.end()).size());
    for (const std::string& name : result) {
      EXPECT_LE(name.size(), width);
      EXPECT_EQ(printable(name), name);
    }
  }
}

}  // namespace
}  // namespace gprof_lite::reporters::text
