#include "analysis/advice/advice.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>

#include "analysis/advice/device_limits.h"
#include "simulated_program.h"

namespace gprof_lite::analysis::advice_test {
namespace {

using namespace simulation;
using Times = std::map<std::string_view, Nanoseconds>;
using Paging = trace::UnifiedMemoryKind;

constexpr Transfer kToHost = {.kind = trace::CopyKind::device_to_host};
constexpr Transfer kPageable = {.host = trace::MemoryKind::pageable};

// Also checks what holds for every run.
struct Advised {
  explicit Advised(const Program& program) {
    const auto result = advice::advise(program.report());
    wall = result->wall_time;
    Nanoseconds all_parts = 0;
    for (const advice::Part& part : result->parts) {
      all_parts += parts[part.key] = part.time;
      text += part.detail + '\n';
    }
    Nanoseconds all_savings = 0;
    for (const advice::Finding& finding : result->findings) {
      all_savings += savings[finding.rule] = finding.saving;
      EXPECT_FALSE(finding.evidence.empty() || finding.fix.empty()) << finding.rule;
      for (const std::string& line : finding.evidence) text += line + '\n';
    }
    for (const std::string& note : result->notes) text += note + '\n';
    EXPECT_EQ(all_parts, wall);
    EXPECT_LE(all_savings, wall - parts["start_up"] - parts["before_cuda"]);
    EXPECT_TRUE(std::ranges::is_sorted(result->findings, std::greater(), &advice::Finding::saving));
  }

  [[nodiscard]] testing::AssertionResult says(std::string_view words) const {
    return testing::AssertionResult(text.find(words) != std::string::npos) << text;
  }

  Nanoseconds wall;
  Times parts;
  Times savings;
  std::string text;  // the details, the evidence and the notes
};

Advised advise_one_kernel(const Launch& shape, const trace::DeviceProperties& gpu = h100()) {
  Program program;
  program.properties = gpu;
  program.launch(8 * kMs, shape);
  return Advised(program);
}

TEST(Breakdown, WorkThatOverlapsIsCountedOnce) {
  Program program;
  program.launch(10 * kMs, {.call = 0});
  program.now += 2 * kMs;
  program.launch(10 * kMs, {.call = 0, .stream = 8});
  program.copy((15 * kMs) - (8 * kUs), 1 << 20, {.stream = 9});
  program.call(kCudaFree, 3 * kMs);
  EXPECT_EQ(Advised(program).parts, (Times{{"before_cuda", 0},
                                           {"start_up", 0},
                                           {"kernels", 12 * kMs},
                                           {"copies", 5 * kMs},
                                           {"idle", 3 * kMs}}));
}

TEST(Breakdown, StartUpIsSplitFromTheFirstAllocation) {
  Program program;
  program.call(kCuDeviceGet, 0);
  program.call(kCudaMalloc, 301 * kMs);
  program.call(kCudaMalloc, 1 * kMs);
  program.launch(5 * kMs, {.call = 0});
  const Advised advised(program);
  EXPECT_EQ(advised.parts.at("start_up"), 300 * kMs);
  EXPECT_EQ(advised.parts.at("idle"), 2 * kMs);
  EXPECT_TRUE(advised.says("300ms for 1 context inside cudaMalloc"));
  EXPECT_EQ(advised.savings, Times{});
}

TEST(Breakdown, PartsCoverTheWholeOfAnyRun) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t limit) {
      return static_cast<std::uint32_t>(random() % limit);
    };
    Program program;
    program.gpus = 2;
    for (int step = 0; step < 200; ++step) {
      const Nanoseconds time = kUs << below(12);
      switch (below(6)) {
        case 0:
          program.now += time;
          break;
        case 1:
          program.synchronize();
          break;
        case 2:
          program.call(below(2) == 0 ? kCudaMalloc : kCudaFree, time);
          break;
        case 3:
          program.copy(time, 1U << below(24), below(2) == 0 ? kToHost : kPageable);
          break;
        default:
          program.launch(time, {.gpu = below(2),
                                .stream = below(3),
                                .blocks = 1 + below(200),
                                .local_bytes = below(200)});
      }
    }
    EXPECT_EQ(Advised(program).wall, program.end() - kStart) << seed;
  }
}

// A program with one problem, and its twin with the rule's fix applied.
struct Twins {
  const char* rule;
  double saving_ms;
  const char* evidence;
  void (*run)(Program& program, bool fixed);
};

constexpr Twins kTwins[] = {
    {"launch_bound", 6,
     "In 1 interval, the GPU waited 8.00us on average for each of 999 operations",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 1000; ++step)
         program.launch(2 * kUs, {.call = fixed ? kUs : 10 * kUs});
     }},
    {"idle_gaps", 30,
     "10 gaps before work; the host was in its own code after cudaMemcpy, in the range \"load\"",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 11; ++step) {
         if (fixed) program.launch(5 * kMs);
         program.range("load", {program.now, program.now + (3 * kMs)});
         program.now += 3 * kMs;
         if (!fixed) program.launch(5 * kMs);
         program.copy(2 * kUs, 4, kToHost);
       }
     }},
    {"pageable_copies", 27.5, "[CUDA memcpy HtoD]: 477MB in 10 copies, at 9.3GB/s",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 10; ++step)
         program.copy(fixed ? kMs : 5 * kMs, 50'000'000, fixed ? Transfer() : kPageable);
     }},
    {"tiny_copies", 6.9, "[CUDA memcpy HtoD]: 1000 copies of 1.00KB on average",
     [](Program& program, bool fixed) {
       if (fixed) program.copy(20 * kUs, 1 << 20);
       for (int step = 0; step < 1000 && !fixed; ++step) program.copy(kUs, 1 << 10);
     }},
    {"needless_sync", 5, "cudaDeviceSynchronize: 999 calls, 53.0us each",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 1000; ++step) {
         program.launch(50 * kUs);
         if (!fixed) program.synchronize();
       }
     }},
    {"allocation_in_loop", 39, "freed and allocated again 99 times",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 100; ++step) {
         if (!fixed || step == 0) program.call(kCudaMalloc, 300 * kUs);
         program.launch(kMs);
         if (!fixed || step == 99) program.call(kCudaFree, 1100 * kUs);
       }
     }},
    {"unified_memory_faults", 16, "work: stalled for 20.0ms in 10 launches",
     [](Program& program, bool fixed) {
       for (int step = 0; step < 10; ++step) {
         const Nanoseconds start = program.launch(fixed ? 100 * kUs : 2100 * kUs) + 1;
         if (fixed) continue;
         program.unified_memory(Paging::gpu_fault, {start, start + (2 * kMs)}, 1);
         program.unified_memory(Paging::host_to_device, {start + 1, start + kMs}, 5'000'000);
       }
     }},
    {"small_grid", 6, "work: 33 blocks for 132 multiprocessors",
     [](Program& program, bool fixed) { program.launch(8 * kMs, {.blocks = fixed ? 132U : 33U}); }},
    {"low_occupancy", 6, "work: 12.5%, limited by 200KB of shared memory per block",
     [](Program& program, bool fixed) {
       program.launch(8 * kMs, {.shared_bytes = fixed ? 1024U : 200U << 10});
     }},
    {"local_memory", 4, "work: 128B per thread, in addition to 32 registers",
     [](Program& program, bool fixed) {
       program.launch(8 * kMs, {.local_bytes = fixed ? 0U : 128U});
     }},
    {"slow_first_calls", 40, "The first launch of work: 10.0ms",
     [](Program& program, bool fixed) {
       program.call(kCuLibraryLoadData, fixed ? 200 * kUs : 30 * kMs);
       for (int step = 0; step < 10; ++step)
         program.launch(kMs, {.call = fixed || step > 0 ? 4 * kUs : 10 * kMs});
     }},
};

TEST(AdviceRules, EachFindsItsOwnProblemAndNoOtherRuleDoes) {
  for (const Twins& twins : kTwins) {
    SCOPED_TRACE(twins.rule);
    Program program;
    twins.run(program, false);
    Advised advised(program);
    EXPECT_NEAR(static_cast<double>(advised.savings[twins.rule]) / kMs, twins.saving_ms,
                twins.saving_ms / 50);
    EXPECT_EQ(advised.savings.size(), 1U);
    EXPECT_TRUE(advised.says(twins.evidence));
  }
}

TEST(AdviceRules, NoneFiresOnceTheProblemIsFixed) {
  for (const Twins& twins : kTwins) {
    Program program;
    twins.run(program, true);
    EXPECT_EQ(Advised(program).savings, Times{}) << twins.rule;
  }
}

TEST(AdviceRules, NoTwoClaimTheSameTime) {
  // Alone, local memory would claim half of the 8 ms. It gets half of what the grid leaves.
  EXPECT_EQ(advise_one_kernel({.blocks = 33, .local_bytes = 128}).savings,
            (Times{{"small_grid", 6 * kMs}, {"local_memory", 1 * kMs}}));
}

TEST(AdviceRules, LateLaunchesCountOnlyInIntervalsOfTenOrMore) {
  Program program;
  for (const int late : {9, 10, 9, 20}) {
    program.launch(2 * kUs, {.call = 300 * kUs});
    for (int step = 0; step < late; ++step) program.launch(2 * kUs, {.call = 104 * kUs});
  }
  const Advised advised(program);
  EXPECT_EQ(advised.savings, (Times{{"launch_bound", 3 * kMs}}));
  EXPECT_TRUE(advised.says("In 2 intervals, the GPU waited 102us on average for each of 30 "));
}

TEST(AdviceRules, AKernelIsBlamedOnlyForWhatItCouldChange) {
  const Launch blameless[] = {
      {.name = "full_occupancy", .threads = 1024, .shared_bytes = 48 << 10},
      {.name = "all_resident", .blocks = 264, .registers = 128},
      {.name = "sm90_xmma_gemm_f32", .registers = 128},
      {.name = "ncclKernel_AllReduce", .blocks = 2},
      {.name = "calls_sinf", .local_bytes = 32},
  };
  for (const Launch& shape : blameless)
    EXPECT_EQ(advise_one_kernel(shape).savings, Times{}) << shape.name;
}

TEST(AdviceRules, SmallGridsThatRunSideBySideFillTheGpu) {
  Program program;
  for (std::uint32_t stream = 0; stream < 8; ++stream)
    program.launch(8 * kMs, {.stream = stream, .blocks = 16});
  EXPECT_EQ(Advised(program).savings, Times{});
}

TEST(AdviceRules, ACopyThatAKernelHidesCostsNothing) {
  Program program;
  program.launch(100 * kMs, {.stream = 8});
  for (int step = 0; step < 10; ++step) program.copy(5 * kMs, 50'000'000, kPageable);
  EXPECT_EQ(Advised(program).savings, Times{});
}

TEST(AdviceRules, OneCopyIsNotWorthPinningFor) {
  Program program;
  program.copy(5 * kMs, 50'000'000, kPageable);
  EXPECT_EQ(Advised(program).savings, Times{});
}

TEST(AdviceRules, OverlapIsNotPromisedMoreThanTheGpuHasWorkFor) {
  Program program;
  for (int step = 0; step < 10; ++step) {
    program.launch(kMs);
    program.now += 50 * kMs;
  }
  EXPECT_TRUE(Advised(program).says("can hide only 10.0ms"));
}

TEST(AdviceRules, AWaitForResultsIsNotNeedless) {
  for (const bool managed : {false, true}) {
    Program program;
    for (int step = 0; step < 300; ++step) {
      program.launch(50 * kUs);
      if (!managed) program.copy(5 * kUs, 1 << 20, {.kind = kToHost.kind, .blocking = false});
      program.synchronize();
      if (managed) program.unified_memory(Paging::cpu_fault, {program.now + 1, 0}, 0);
    }
    EXPECT_FALSE(Advised(program).savings.contains("needless_sync")) << managed;
  }
}

TEST(AdviceRules, GpusThatWorkSideBySideSaveTheirTimeOnce) {
  Program program;
  program.gpus = 4;
  for (std::uint32_t gpu = 0; gpu < 4; ++gpu)
    program.launch(8 * kMs, {.call = 0, .gpu = gpu, .blocks = 33});
  const Advised advised(program);
  EXPECT_EQ(advised.wall, 8 * kMs);
  EXPECT_EQ(advised.savings, (Times{{"small_grid", 6 * kMs}}));
  EXPECT_TRUE(advised.says("8.00ms on GPU 3"));
}

TEST(AdviceRules, TheHostIsNotBlamedForAGpuThatAnotherProcessKeepsBusy) {
  Program program;
  for (int step = 0; step < 10; ++step) {
    program.occupy_gpu(5 * kMs);
    program.launch(kMs);
    program.synchronize();
  }
  const Advised advised(program);
  EXPECT_EQ(advised.savings, Times{});
  EXPECT_TRUE(advised.says("Another process may be sharing it"));
}

TEST(AdviceRules, AKernelWithoutTimestampsIsNeitherAGapNorASlowCall) {
  Program program;
  for (int step = 0; step < 10; ++step) {
    program.launch(kMs, {.name = "timed"});
    program.launch(0, {.call = 800 * kMs});
  }
  const Advised advised(program);
  EXPECT_EQ(advised.savings, Times{});
  EXPECT_TRUE(advised.says("Work that has no timestamps"));
}

TEST(Occupancy, NamesTheResourceThatLimitsIt) {
  EXPECT_TRUE(
      advise_one_kernel({.registers = 128}).says("25%, limited by 128 registers per thread"));
  // Two of these blocks would fit, but for the 1 KiB that the driver reserves for each.
  EXPECT_TRUE(advise_one_kernel({.threads = 512, .shared_bytes = 114 << 10})
                  .says("25%, limited by 114KB of shared memory"));
  trace::DeviceProperties ampere = h100();
  ampere.max_warps_per_multiprocessor = 48;
  ampere.max_shared_bytes_per_multiprocessor = 100 << 10;
  ampere.compute_capability_major = 8;
  ampere.compute_capability_minor = 6;
  EXPECT_TRUE(
      advise_one_kernel({.threads = 32}, ampere).says("33.3%, limited by blocks of 32 threads"));
}

TEST(Occupancy, ALaunchThatCannotRunHasNone) {
  const auto limits =
      advice::DeviceLimits::of({.properties = h100()}).value_or(advice::DeviceLimits());
  EXPECT_TRUE(limits.occupancy({.block = {1024, 1, 1}, .registers_per_thread = 64}));
  EXPECT_FALSE(limits.occupancy({.block = {1024, 1, 1}, .registers_per_thread = 65}));
  EXPECT_FALSE(limits.occupancy({.block = {1024, 2, 1}, .registers_per_thread = 16}));
  EXPECT_FALSE(limits.occupancy({.block = {32, 1, 1}, .dynamic_shared_bytes = UINT32_MAX}));
}

TEST(Occupancy, AnUnknownGpuGetsANoteInsteadOfAFinding) {
  trace::DeviceProperties gpus[] = {h100(), h100(), h100()};
  gpus[0].compute_capability_major = 99;
  gpus[1].multiprocessors = 0;
  gpus[2].max_warps_per_multiprocessor = UINT64_MAX;
  for (const trace::DeviceProperties& gpu : gpus) {
    const Advised advised = advise_one_kernel({.shared_bytes = 200 << 10}, gpu);
    EXPECT_EQ(advised.savings, Times{});
    EXPECT_TRUE(advised.says("not fully analysed"));
  }
}

}  // namespace
}  // namespace gprof_lite::analysis::advice_test
