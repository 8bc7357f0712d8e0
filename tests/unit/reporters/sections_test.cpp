// Sections that no format knows by name, in each shape.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "analysis/merge/merger.h"
#include "analysis/sections/section_of.h"
#include "reporter_testing.h"
#include "reporters/text/merged.h"

namespace gprof_lite::reporters::sections_test {
namespace {

using nlohmann::json;
using Shape = SectionInfo::Shape;

struct Site {
  std::string function;
  std::uint64_t time = 0;
  std::uint64_t bytes = 0;
  double share = 0;
};

constexpr Column<Site> kSiteColumns[] = {
    {"function", "Function", Unit::text, &Site::function, Merge::key},
    {"time_ns", "Time", Unit::time, &Site::time, Merge::sum},
    {"peak_bytes", "Peak", Unit::bytes, &Site::bytes, Merge::max},
    {"share", "", Unit::percent, &Site::share, Merge::min},
};
constexpr Column<Site> kSampleColumns[] = {
    {"time_ns", "Time", Unit::time, &Site::time, Merge::key},
    {"bytes", "In use", Unit::bytes, &Site::bytes, Merge::sum},
};

auto sites(Shape shape, SectionInfo::Placement placement = {}) {
  return std::make_shared<SectionOf<Site>>(
      SectionInfo{"sites", "Site", shape, placement, "time_ns"}, kSiteColumns);
}

ProcessReport with(std::shared_ptr<const Section> section) {
  ProcessReport report = report_of([](trace::EventSink& sink) { sink.add(kernel(10, 1)); });
  report.sections.push_back(std::move(section));
  return report;
}

ProcessReport with_table() {
  const auto section = sites(Shape::table);
  section->add({"load", 1000, 10, 5});
  section->add({"=train\x1b", 2'000'000, 2048, 50});
  section->add({"load", 500, 30, 2});
  return with(section);
}

ProcessReport with_tree(const std::string& leaf) {
  const auto section = sites(Shape::tree);
  const std::size_t main = section->add({"main", 900});
  const std::size_t other = section->add({"other", 5});
  section->add({"step", 1}, {.parent = other});
  section->add({leaf, 100}, {.parent = section->add({"step", 800}, {.parent = main})});
  return with(section);
}

std::string section_text(const ProcessReport& report, const Style& style = {}) {
  const std::string text = text_of(report, kSummary, style);
  return text.substr(text.find("result:\n", text.find("Site")) + 8);
}

json process_of(const ProcessReport& report, const Style& style = {}) {
  return json::parse(json_of(report, kSummary, style))["processes"][0];
}

RunReport merged_run(std::vector<ProcessReport> processes) {
  merge::Merger merger;
  for (const ProcessReport& process : processes) merger.add(process);
  return {.processes = std::move(processes), .merged = std::move(merger).finish()};
}

json merged_json(std::vector<ProcessReport> processes) {
  std::string text;
  print_json(merged_run(std::move(processes)), kSummary, {},
             [&](std::string_view piece) { text += piece; });
  return json::parse(text)["merged"];
}

TEST(Sections, ATableFollowsTheSummaryInTextAndCsvWithItsTextsHarmless) {
  EXPECT_EQ(section_text(with_table()),
            "Function        Time        Peak\n"
            " =train?  2.000000ms  2.000000KB\n"
            "    load  1.500000us         30B\n");
  Style csv;
  csv.csv = true;
  EXPECT_EQ(section_text(with_table(), csv),
            "\"Function\",\"Time\",\"Peak\"\n,ms,KB\n"
            "\"'=train?\",2.000000,2.000000\n\"load\",0.001500,0.029297\n");
}

TEST(Sections, RowsWithOneKeyCombineByTheRulesOfTheirColumns) {
  const json expected = {{"function", "load"}, {"time_ns", 1500}, {"peak_bytes", 30}, {"share", 2}};
  EXPECT_EQ(process_of(with_table())["sites"][1], expected);
  EXPECT_EQ(merged_json({with_table(), with_table()})["sites"][1]["time_ns"], 3000);
}

TEST(Sections, MergingLeavesEachProcessItsOwnRows) {
  const RunReport run = merged_run({with_table(), with_table()});
  EXPECT_EQ(process_of(run.processes[0])["sites"][1]["time_ns"], 1500);
  std::string text;
  text::print_merged(*run.merged, true, kSummary, {},
                     [&](std::string_view piece) { text += piece; });
  EXPECT_NE(text.find("load  3.000000us"), std::string::npos) << text;
}

TEST(Sections, AMergeShowsWhatAnyProcessWouldInWhateverOrderTheyCome) {
  const auto hidden = std::make_shared<SectionOf<Site>>(
      SectionInfo{.key = "sites", .title = "Site", .on_request = true}, kSiteColumns);
  EXPECT_FALSE(merged_run({with(hidden), with_table()}).merged->sections[0]->info().on_request);
  EXPECT_FALSE(merged_run({with_table(), with(hidden)}).merged->sections[0]->info().on_request);
  EXPECT_TRUE(merged_run({with(hidden), with(hidden)}).merged->sections[0]->info().on_request);
}

TEST(Sections, TopAndFilterSayWhatTheyLeftOut) {
  Style top;
  top.trim.top = 1;
  EXPECT_TRUE(section_text(with_table(), top).ends_with("KB\n==7== Left out by --top: 1 row.\n"));
  Style filter;
  filter.trim.keep_matching("^lo");
  const json process = process_of(with_table(), filter);
  EXPECT_EQ(process["sites"].size(), 1U);
  EXPECT_EQ(process["sites"][0]["function"], "load");
  EXPECT_EQ(process["left_out"]["sites"], 1);
}

TEST(Sections, TopKeepsRowsOfEveryDeviceAndCountsRowsNotKernels) {
  Style top;
  top.trim.top = 1;
  const auto by_device = sites(Shape::table);
  for (const std::uint32_t device : {0U, 1U}) {
    by_device->add({"long", 9}, {.device = device});
    by_device->add({"short", 1}, {.device = device});
  }
  const json rows = process_of(with(by_device), top)["sites"];
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[1]["device"], 1);
  EXPECT_EQ(rows[1]["function"], "long");

  const auto by_kernel = sites(Shape::table, SectionInfo::Placement::kernel_array);
  by_kernel->add({"a"}, {0, kernel_scope("k")});
  for (const char* line : {"a", "b"}) by_kernel->add({line}, {0, kernel_scope("other")});
  EXPECT_TRUE(section_text(with(by_kernel), top).ends_with("Left out by --top: 2 rows.\n"));
}

TEST(Sections, ATreeIsIndentedInTextAndNestedInJson) {
  EXPECT_EQ(section_text(with_tree("copy")),
            "      Time        Peak  Function\n"
            "     900ns          0B  main\n"
            "     800ns          0B    step\n"
            "     100ns          0B      copy\n"
            "       5ns          0B  other\n"
            "       1ns          0B    step\n");
  const json roots = process_of(with_tree("copy"))["sites"];
  EXPECT_EQ(roots.size(), 2U);
  EXPECT_EQ(roots[0]["children"][0]["children"][0]["function"], "copy");
}

TEST(Sections, TreesMergeByPath) {
  const json roots = merged_json({with_tree("copy"), with_tree("wait")})["sites"];
  EXPECT_EQ(roots[0]["children"][0]["time_ns"], 1600);
  EXPECT_EQ(roots[0]["children"][0]["children"].size(), 2U);
  EXPECT_EQ(roots[1]["children"][0]["time_ns"], 2);
}

TEST(Sections, AVeryDeepTreeLosesNoRow) {
  const auto section = sites(Shape::tree);
  std::optional<std::size_t> parent;
  for (int depth = 0; depth < 1000; ++depth) parent = section->add({"f"}, {.parent = parent});
  const json process = process_of(with(section));
  const json* rows = &process["sites"];
  while (rows->size() == 1) rows = &rows->front()["children"];
  EXPECT_EQ(rows->size(), 900U);
  EXPECT_EQ(rows->back()["depth"], 999);
}

TEST(Sections, ASeriesRunsByDeviceAndTimeAndIsNeverTrimmed) {
  const auto section =
      std::make_shared<SectionOf<Site>>(SectionInfo{"use", "Site", Shape::series}, kSampleColumns);
  section->add({"", 5, 1}, {.device = 1});
  section->add({"", 20, 3}, {.device = 0});
  section->add({"", 10, 2}, {.device = 0});
  Style top;
  top.trim.top = 1;
  EXPECT_EQ(section_text(with(section), top),
            "      Time      In use\nDevice \"GPU (0)\"\n      10ns          2B\n"
            "      20ns          3B\nDevice \"1\"\n       5ns          1B\n");
  const json last = {{"device", 1}, {"time_ns", 5}, {"bytes", 2}};
  EXPECT_EQ(merged_json({with(section), with(section)})["use"][2], last);
}

TEST(Sections, AKernelsRowsLieInItsObjectWithAllDevicesTogether) {
  const auto section = sites(Shape::table, SectionInfo::Placement::kernel_array);
  section->add({"line", 1}, {0, kernel_scope("k")});
  section->add({"line", 2}, {1, kernel_scope("k")});
  section->add({"line", 4}, {0, kernel_scope("other")});
  const json rows = process_of(with(section))["kernels"][0]["sites"];
  EXPECT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0]["time_ns"], 3);
}

}  // namespace
}  // namespace gprof_lite::reporters::sections_test
