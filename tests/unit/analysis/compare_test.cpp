#include <gtest/gtest.h>

#include <cstdio>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "analysis/compare/listing.h"
#include "analysis/compare/read_report.h"
#include "base/text.h"
#include "simulated_program.h"
#include "trace/profile/error.h"

namespace gprof_lite::analysis::compare_test {
namespace {

using namespace simulation;
using compare::ComparedRun;
using Calls = std::vector<Nanoseconds>;
using Kernels = std::map<std::string, Calls>;
using Verdicts = std::map<std::string, std::string_view>;
using Codes = std::vector<std::string_view>;

constexpr std::size_t kSteps = 100;
constexpr const char* kUpload = "[CUDA memcpy HtoD]";

Calls repeat(const Calls& step, std::size_t count = kSteps) {
  Calls calls;
  while (count-- > 0) calls.insert(calls.end(), step.begin(), step.end());
  return calls;
}

Program program_of(const Kernels& kernels) {
  Program program;
  for (const auto& [name, calls] : kernels) {
    for (const Nanoseconds time : calls) program.launch(time, {.name = name});
  }
  return program;
}

ComparedRun run_of(const std::vector<Program>& programs) {
  RunReport run;
  for (const Program& program : programs) run.processes.push_back(program.report());
  return compare::to_compared_run(run);
}

ComparedRun kernels_run(const Kernels& kernels) { return run_of({program_of(kernels)}); }

// A training loop whose times vary by up to 1.7%. `kernels` replaces or adds some of its kernels.
ComparedRun loop(Kernels kernels = {}, std::uint64_t upload_bytes = 1000, unsigned seed = 1) {
  kernels.insert({{"big", repeat({kMs})},
                  {"small", repeat({2 * kUs})},
                  {"mixed", repeat({10 * kUs, 100 * kUs, kMs})},
                  {"once", {kMs}}});
  std::mt19937 random(seed);
  const auto jittered = [&](Nanoseconds time) { return time * (983 + (random() % 35)) / 1000; };
  for (auto& [name, calls] : kernels) {
    if (calls.size() > 1) std::ranges::transform(calls, calls.begin(), jittered);
  }
  Program program = program_of(kernels);
  for (std::size_t step = 0; step < kSteps; ++step) program.copy(jittered(20 * kUs), upload_bytes);
  return run_of({program});
}

const ComparedRun& baseline() {
  static const ComparedRun run = loop({}, 1000, 0);
  return run;
}

struct Compared : compare::Comparison {
  Compared(const ComparedRun& base, const ComparedRun& now, double percent = 5)
      : Comparison(compare::compare({&base, 1}, now, percent, {})) {
    for (const compare::Entry& row : rows) {
      const std::string name = compare::display_names(std::array{&row}, std::nullopt).front();
      verdicts[name] = term_for(row.verdict).key;
      if (row.regression) failures[name] = verdicts[name];
    }
    for (const Warning& warning : warnings) codes.push_back(warning.code);
  }
  Compared(const Kernels& base, const Kernels& now, double percent = 5)
      : Compared(kernels_run(base), kernels_run(now), percent) {}

  Verdicts verdicts;
  Verdicts failures;
  Codes codes;
};

TEST(Verdicts, JitterIsNoRegression) {
  const Compared result(baseline(), loop());
  EXPECT_TRUE(result.passed());
  EXPECT_EQ(result.codes, Codes{});
  EXPECT_EQ(result.verdicts, (Verdicts{{"big", "unchanged"},
                                       {"small", "unchanged"},
                                       {"mixed", "unchanged"},
                                       {"once", "unchanged"},
                                       {kUpload, "too_noisy"}}));
}

TEST(Verdicts, TenPercentSlowerOrAnExtraLaunchFails) {
  const struct {
    const char* kernel;
    Calls calls;
    const char* verdict;
  } cases[] = {
      {"small", repeat({2200}), "slower"},
      {"mixed", repeat({11 * kUs, 110 * kUs, 1100 * kUs}), "slower"},
      {"mixed", repeat({10 * kUs, 100 * kUs, 1120 * kUs}), "slower"},
      {"big", repeat({kMs, 1250 * kUs}, kSteps / 2), "slower"},
      {"once", {1100 * kUs}, "slower"},
      {"small", repeat({2 * kUs, 2 * kUs}), "more_calls"},
      {"extra", repeat({2 * kUs}), "new"},
  };
  for (const auto& [kernel, calls, verdict] : cases) {
    const Compared result(baseline(), loop({{kernel, calls}}));
    EXPECT_EQ(result.failures, (Verdicts{{kernel, verdict}}));
    EXPECT_EQ(conclusion(result), "1 regression above 5%.");
  }
}

TEST(Verdicts, MoreBytesFailAndImprovementsDoNot) {
  EXPECT_EQ(Compared(baseline(), loop({}, 1100)).failures, (Verdicts{{kUpload, "more_bytes"}}));
  const Compared result(
      baseline(),
      loop({{"big", repeat({800 * kUs})}, {"small", repeat({20 * kUs}, 4)}, {"once", {}}}, 500));
  EXPECT_TRUE(result.passed());
  EXPECT_EQ(result.verdicts, (Verdicts{{"big", "faster"},
                                       {"once", "gone"},
                                       {"small", "fewer_calls"},
                                       {kUpload, "fewer_bytes"},
                                       {"mixed", "unchanged"}}));
}

TEST(Verdicts, OneMoreLaunchPerStepIsCaughtAmongManyAndAStrayOneIsNot) {
  const auto with_extra = [](std::size_t extra) {
    return kernels_run({{"step", repeat({kMs}, 20)}, {"small", repeat({2 * kUs}, 600 + extra)}});
  };
  const ComparedRun base = with_extra(0);
  EXPECT_EQ(Compared(base, with_extra(20)).failures, (Verdicts{{"small", "more_per_step"}}));
  EXPECT_TRUE(Compared(base, with_extra(20), 100).passed());
  EXPECT_TRUE(Compared(base, with_extra(7)).passed());
}

TEST(Verdicts, AFewMoreIterationsAreNotOneMoreLaunchPerStep) {
  const auto solver = [](std::size_t count) {
    const Calls calls = repeat({10 * kUs}, count);
    return Kernels{{"init", repeat({10 * kUs}, 10)}, {"a", calls}, {"b", calls}};
  };
  EXPECT_TRUE(Compared(solver(400), solver(410)).passed());
}

TEST(Verdicts, AProgramsFirstCopyIsWeighedAgainstItsKernels) {
  for (const Nanoseconds time : {100 * kMs, 10 * kUs}) {
    Program program = program_of({{"k", repeat({100 * kUs}, 50)}});
    const ComparedRun base = run_of({program});
    program.copy(time, 1);
    EXPECT_EQ(Compared(base, run_of({program})).passed(), time < kMs);
  }
}

TEST(Noise, InterruptedCallsAreTooNoisyRatherThanSlower) {
  Calls calls = repeat({2 * kUs});
  calls[3] = calls[50] = kMs;
  const Compared result(baseline(), loop({{"small", calls}}));
  EXPECT_TRUE(result.passed());
  EXPECT_EQ(result.verdicts.at("small"), "too_noisy");
  const compare::Entry& row = *std::ranges::find(result.rows, "small", &compare::Entry::name);
  EXPECT_GT(row.change(), 9.0);
  EXPECT_GT(row.noise, row.change());
}

TEST(Noise, TheLargestOfAFewCallsCounts) {
  const auto with_largest = [](Nanoseconds time) {
    return Kernels{{"k", {2 * kUs, 100 * kUs, time}}};
  };
  EXPECT_EQ(Compared(with_largest(kMs), with_largest(2 * kMs)).failures,
            (Verdicts{{"k", "slower"}}));
}

TEST(Noise, ASlowdownOfTheFewLargeCallsAmongManyIsCaught) {
  const auto with_large = [](Nanoseconds time) {
    Calls step = repeat({10 * kUs}, 19);
    step.push_back(time);
    return Kernels{{"k", repeat(step, 50)}};
  };
  EXPECT_EQ(Compared(with_large(10 * kMs), with_large(15 * kMs)).failures,
            (Verdicts{{"k", "slower"}}));
}

TEST(Noise, IdenticalCallsStillHaveTheFloorOfTheirBottleneck) {
  using compare::Bottleneck;
  const compare::ReportedRow row{{.calls = 100, .total = 100 * kMs, .min = kMs, .max = kMs}};
  for (const auto& [bottleneck, floor] :
       {std::pair(Bottleneck::device, 0.02), {Bottleneck::link, 0.75}, {Bottleneck::host, 3.0}}) {
    const compare::RowStatistics figures(row, bottleneck, 0);
    EXPECT_NEAR(compare_times(figures, figures, 0.05).noise.value_or(0), floor, 0.002);
  }
}

TEST(Noise, PageFaultsAreAllowedForButNewOnesAreNot) {
  const auto faulting = [](Nanoseconds faults) {
    Program program;
    const Nanoseconds start = program.launch((100 * kUs) + faults, {.name = "k"});
    if (faults > 0)
      program.unified_memory(trace::UnifiedMemoryKind::gpu_fault, {start, start + faults}, 1);
    return run_of({program});
  };
  const Compared noisy(faulting(kMs), faulting(1400 * kUs));
  EXPECT_TRUE(noisy.passed());
  EXPECT_EQ(noisy.codes, Codes{"all_too_noisy"});
  EXPECT_EQ(Compared(faulting(0), faulting(kMs)).verdicts, (Verdicts{{"k", "slower"}}));
  EXPECT_EQ(Compared(faulting(kMs), faulting(0)).verdicts, (Verdicts{{"k", "faster"}}));
}

TEST(Pairing, ARenamedKernelIsComparedThroughTheTotal) {
  const Compared same(baseline(), loop({{"big", {}}, {"renamed", repeat({kMs})}}));
  EXPECT_TRUE(same.passed());
  EXPECT_EQ(same.verdicts.at("big"), "gone");
  EXPECT_EQ(same.verdicts.at("renamed"), "new");
  const Compared slower(baseline(), loop({{"big", {}}, {"renamed", repeat({1300 * kUs})}}));
  EXPECT_FALSE(slower.passed());
  EXPECT_EQ(slower.totals.at(0).verdict, compare::Verdict::slower);
}

TEST(Pairing, ACollectiveDoesNotHideARenamedKernelThatIsSlower) {
  const auto with = [](const char* name, Nanoseconds time) {
    return Kernels{
        {"ncclAllReduce", repeat({kMs}, 50)}, {"same", {kUs}}, {name, repeat({time}, 50)}};
  };
  const Compared result(with("old", kMs), with("new", 2 * kMs));
  EXPECT_EQ(result.regressions(), 1U);
  EXPECT_EQ(result.totals.at(0).name, "All kernels but NCCL's");
}

TEST(Pairing, ASymbolThatChangesWithTheBuildIsTheSameKernel) {
  const Kernels before = {{"_ZN20_GLOBAL__N__0123abcd1kEv", repeat({kMs}, 10)}};
  const Kernels after = {{"_ZN20_GLOBAL__N__4567cdef1kEv", repeat({kMs}, 10)}};
  EXPECT_EQ(Compared(before, after).verdicts,
            (Verdicts{{"(anonymous namespace)::k()", "unchanged"}}));
}

ComparedRun ranks(const Calls& times) {
  std::vector<Program> programs;
  for (const Nanoseconds time : times) {
    programs.push_back(program_of({{"k", repeat({time}, 20)}}));
    programs.back().rank = static_cast<std::uint32_t>(programs.size() - 1);
  }
  return run_of(programs);
}

TEST(Pairing, OneSlowRankIsFoundThoughTheSumHidesIt) {
  EXPECT_EQ(Compared(ranks({kMs, kMs, kMs}), ranks({kMs, 1100 * kUs, kMs})).verdicts,
            (Verdicts{{"k", "unchanged"}, {"rank 1: k", "slower"}}));
}

TEST(Pairing, MoreRanksAreScaledButAnyOtherAddedProcessIsMoreWork) {
  const Compared scaled(ranks({kMs}), ranks({kMs, kMs, kMs}));
  EXPECT_EQ(scaled.verdicts, (Verdicts{{"k", "unchanged"}}));
  EXPECT_EQ(scaled.codes, Codes{"processes_differ"});
  const Program program = program_of({{"k", repeat({kMs}, 20)}});
  const Compared doubled(run_of({program}), run_of({program, program}));
  EXPECT_EQ(doubled.failures, (Verdicts{{"k", "more_calls"}}));
  EXPECT_EQ(doubled.codes, Codes{"processes_differ"});
}

TEST(Pairing, RunsWithNoKernelInCommonDoNotPass) {
  const Compared result(baseline(), kernels_run({{"another_program", {kUs}}}));
  EXPECT_FALSE(result.passed());
  ASSERT_EQ(result.codes, Codes{"nothing_compared"});
  EXPECT_TRUE(result.warnings[0].message.starts_with("No kernel has a time on both sides. "));
}

// "é😀" takes two and four bytes in UTF-8, and a surrogate pair in UTF-16.
constexpr std::string_view kReport =
    R"({"schema": 1, "complete": true, "processes": [{"copies": [], "kernels": [{"name": "é😀", )"
    R"("calls": 2, "total_ns": 3e3, "min_ns": 1000, "max_ns": 2000.0, "stddev_ns": 500}]}]})";

std::optional<ComparedRun> read(std::string bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(bytes.data(), bytes.size(), "r"),
                                                   std::fclose);
  return compare::read_report(file.get());
}

// The only kernel's name and total, or else the error.
std::string outcome(const std::string& bytes) {
  try {
    const std::optional<ComparedRun> run = read(bytes);
    if (!run) return "not JSON";
    const auto& [key, row] = *run->processes.at(0).rows.begin();
    return key.name + ' ' + std::to_string(row.total);
  } catch (const trace::ProfileError& error) {
    return error.what();
  }
}

testing::AssertionResult fails_with(const std::string& bytes, std::string_view cause) {
  const std::string text = outcome(bytes);
  return testing::AssertionResult(text.find(cause) != std::string::npos) << text;
}

std::string report_with(std::string_view old, std::string_view replacement) {
  return std::string(kReport).replace(kReport.find(old), old.size(), replacement);
}

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  const auto put = [&](char32_t unit) {
    for (const int shift : {0, 8})
      bytes += static_cast<char>(unit >> (big_endian ? 8 - shift : shift));
  };
  while (!text.empty()) {
    const char32_t code = take_character(text);
    if (code > 0xFFFF) put(0xD800 + ((code - 0x10000) >> 10));
    put(code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
  }
  return bytes;
}

TEST(ReadReport, ReadsUtf8AndUtf16WithOrWithoutAByteOrderMark) {
  for (const char* start : {"", "\uFEFF", "\r\n", "\uFEFF "}) {
    const std::string text = start + std::string(kReport);
    for (const std::string& bytes : {text, as_utf16(text, false), as_utf16(text, true)}) {
      EXPECT_EQ(outcome(bytes), "é😀 3000") << testing::PrintToString(bytes.substr(0, 6));
    }
  }
}

TEST(ReadReport, CharactersSurviveTheBoundariesOfItsBuffers) {
  std::string name;
  while (name.size() < 140'000) name += "é😀x";
  const std::string text = report_with("é😀", name);
  EXPECT_TRUE(outcome(text) == name + " 3000");
  EXPECT_TRUE(outcome(as_utf16(text, true)) == name + " 3000");
}

TEST(ReadReport, SkipsEventsOfAnyShape) {
  EXPECT_EQ(
      outcome(report_with(R"("copies")", R"("events": [{"kernels": [[1]]}, null], "copies")")),
      "é😀 3000");
}

TEST(ReadReport, LeavesWhatIsNotJsonToTheProfileReader) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"\0"s, "x"s, "SQLite format 3\0"s, "==1== NVPROF"s,
                                   "\x1f\x8b\x08\0"s, "\xff\xff\xff\xff"s, std::string(20, '\0')}) {
    EXPECT_EQ(outcome(bytes), "not JSON") << testing::PrintToString(bytes);
  }
}

TEST(ReadReport, AReportThatIsCutAnywhereIsAnError) {
  const std::string marked = "\uFEFF" + std::string(kReport);
  for (const std::string& whole : {marked, as_utf16(marked, false), as_utf16(marked, true)}) {
    // Half of the last unit of UTF-16LE is still its closing brace.
    for (std::size_t size = 4; size + 1 < whole.size(); ++size) {
      ASSERT_TRUE(fails_with(whole.substr(0, size), "it is not valid JSON: ")) << size;
    }
  }
}

TEST(ReadReport, BadCharactersAreErrorsWithTheirPosition) {
  const std::string position = "line 1, column " + std::to_string(kReport.find("é") + 1) + ": ";
  EXPECT_TRUE(fails_with(report_with("é", "\xe9"), position));
  EXPECT_TRUE(fails_with(report_with("é", std::string(1, '\0')), position));
  std::string lone_surrogate = as_utf16(kReport, true);
  lone_surrogate.erase(lone_surrogate.find('\xd8'), 2);
  EXPECT_TRUE(fails_with(lone_surrogate, "ill-formed"));
  // In UTF-32, a value beyond Unicode.
  EXPECT_TRUE(fails_with({"\xff\xfe\0\0\"\0\0\0\xff\xff\xff\x7f", 12}, "ill-formed"));
}

TEST(ReadReport, AnErrorNamesWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"\177ELF", "it is a program."},
      {R"({"traceEvents": [{}]})", "it is a timeline"},
      {std::string(5000, '[') + std::string(5000, ']'), "lacks a report's"},
      {std::string(kReport) + std::string(kReport), "expected end of input"},
      {report_with("1", "2"), "it has schema 2"},
      {report_with(": 2,", ": -2,"), ".processes[0].kernels[0].calls should be a number"},
      {report_with("kernels", "other"), ".processes[0].kernels should be an array, and is missing"},
      {report_with("500", R"(500, "deciles_ns": [1, 2])"), ".deciles_ns should be nine numbers"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_TRUE(fails_with(bytes, cause));
}

}  // namespace
}  // namespace gprof_lite::analysis::compare_test
