#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/summary/failed_calls.h"

namespace gprof_lite::analysis {
namespace {

trace::FailedCall failure(std::uint32_t result, trace::Nanoseconds time = 1,
                          std::uint64_t count = 1) {
  return {time, count, {211, trace::ApiLayer::runtime}, result};
}

TEST(FailedCalls, BenignErrorsAreNotFailures) {
  FailedCalls calls;
  calls.add(failure(1), "cudaGetLastError", "");
  calls.add(failure(4), "cudaFree", "");
  calls.add(failure(201), "cuCtxGetDevice", "");
  EXPECT_TRUE(calls.warnings({}).empty());
  calls.add(failure(700), "cudaGetLastError", "");
  EXPECT_EQ(calls.warnings({}).at(0).code, "kernel_fault");
}

TEST(FailedCalls, ALaunchIsNamedByCallErrorAndKernel) {
  FailedCalls calls;
  calls.add(failure(209, 1, 2), "cudaLaunchKernel", "_Z1kv");
  calls.add(failure(209, 2, 3), "cudaLaunchKernel", "_Z1kv");
  const std::vector<Warning> warnings = calls.warnings({});
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_EQ(warnings[0].message,
            "cudaLaunchKernel failed 5 times with cudaErrorNoKernelImageForDevice for k(), so "
            "nothing ran. The program has no code for this GPU: build it with nvcc -arch=native. "
            "The program may not have checked.");
  EXPECT_FALSE(warnings[0].makes_incomplete);
}

TEST(FailedCalls, TheProgramsFirstCallNamesAFaultWhateverTheOrder) {
  std::vector<std::pair<trace::FailedCall, std::string>> events = {
      {failure(700, 1, 0), "ours"}, {failure(700, 5), "first"}, {failure(700, 9), "later"}};
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::ranges::shuffle(events, std::mt19937(seed));
    FailedCalls calls;
    for (const auto& [event, call] : events) calls.add(event, call, "");
    const std::vector<Warning> warnings = calls.warnings({"k()"});
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_EQ(warnings[0].failure.value_or(CallFailure{}).call, "first");
    EXPECT_TRUE(warnings[0].makes_incomplete);
  }
}

TEST(FailedCalls, ManyKindsGiveTheEarliestAndACountOfTheRest) {
  FailedCalls calls;
  for (std::uint32_t kind = 0; kind < 5000; ++kind) calls.add(failure(5000 + kind, kind), "f", "");
  const std::vector<Warning> warnings = calls.warnings({});
  ASSERT_EQ(warnings.size(), 11U);
  EXPECT_EQ(warnings.front().failure.value_or(CallFailure{}).error, "error 5000");
  EXPECT_NE(warnings.back().message.find("4990 in all"), std::string::npos);
}

TEST(FailedCalls, ContainedErrorsAndLeakedTensorMemoryAreFaults) {
  for (const std::uint32_t result : {226U, 721U}) {
    FailedCalls calls;
    calls.add(failure(result), "cudaDeviceSynchronize", "");
    EXPECT_EQ(calls.warnings({}).at(0).code, "kernel_fault");
  }
}

}  // namespace
}  // namespace gprof_lite::analysis
