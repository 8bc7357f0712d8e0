#include "trace/profile/nvprof_samples.h"

#include <unordered_map>

#include "trace/profile/schema.h"
#include "trace/profile/table_scan.h"

namespace gprof_lite::trace::profile {
namespace {

// By CUpti_ActivityPCSamplingStallReason.
constexpr Stall kOldStalls[] = {Stall::other,         Stall::issued,          Stall::no_instruction,
                                Stall::fixed_latency, Stall::long_scoreboard, Stall::texture_queue,
                                Stall::barrier,       Stall::constant_miss,   Stall::math_pipe,
                                Stall::global_queue,  Stall::not_selected,    Stall::other,
                                Stall::sleeping};

struct FunctionRow {
  std::uint32_t id;
  StringId name;

  void fields(auto&& visit) {
    visit("id", id, as::kValue);
    visit("name", name, as::kValue);
  }
};

struct LocatorRow {
  std::uint32_t id;
  std::uint32_t line;
  StringId file;

  void fields(auto&& visit) {
    visit("id", id, as::kValue);
    visit("lineNumber", line, as::kValue);
    visit("fileName", file, as::kValue);
  }
};

struct PcSampleRow {
  std::uint32_t locator;
  std::uint32_t function;
  std::uint32_t not_issued;
  std::uint32_t count;
  std::uint32_t stall;

  void fields(auto&& visit) {
    visit("sourceLocatorId", locator, as::kValue);
    visit("functionId", function, as::kValue);
    visit("latencySamples", not_issued, as::kOptional);
    visit("samples", count, as::kAmount);
    visit("stallReason", stall, as::at_most(std::size(kOldStalls) - 1));
  }
};

template <class Row>
std::unordered_map<std::uint32_t, Row> rows_by_id(const DatabaseSchema& schema,
                                                  const std::string& table, Findings& findings) {
  std::unordered_map<std::uint32_t, Row> rows;
  scan_table<Row>(schema, table, findings, [&](const Row& row) { rows[row.id] = row; });
  return rows;
}

}  // namespace

void load_nvprof_samples(const DatabaseSchema& schema, StringReader& strings, Contents& contents) {
  Findings& findings = contents.findings;
  const std::string table = activity_table("PC_SAMPLING");
  if (!TableScan(schema, table, {}, findings).step()) return;
  const std::string functions_table = activity_table("FUNCTION");
  const std::string locators_table = activity_table("SOURCE_LOCATOR");
  auto functions = rows_by_id<FunctionRow>(schema, functions_table, findings);
  auto locators = rows_by_id<LocatorRow>(schema, locators_table, findings);
  scan_table<PcSampleRow>(schema, table, findings, [&](const PcSampleRow& row) {
    if (!functions.contains(row.function))
      return findings.not_shown("it holds PC samples that belong to no function", 1);
    const LocatorRow place = locators.contains(row.locator) ? locators[row.locator] : LocatorRow{};
    const Stall stall = kOldStalls[row.stall];
    contents.add<LineSamples>(
        0,
        {.count = row.count,
         .not_issued = row.not_issued,
         .kernel = strings.name(functions[row.function].name, {functions_table, "name"}, findings),
         .file = strings.name(place.file, {locators_table, "fileName"}, findings),
         .line = place.line,
         .stall = stall,
         .at_use = stall == Stall::long_scoreboard});
  });
}

}  // namespace gprof_lite::trace::profile
