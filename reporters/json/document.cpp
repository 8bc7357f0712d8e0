// The JSON report. Its ranges and events, which can be many, are written one at a time.

#include <fmt/format.h>

#include "analysis/advice/advice.h"
#include "base/buffered_output.h"
#include "reporters/comparison.h"
#include "reporters/json/events.h"
#include "reporters/json/merged.h"
#include "reporters/json/sections.h"
#include "reporters/json/tables.h"
#include "reporters/print.h"

namespace gprof_lite::reporters {
namespace {

using json::Json;
using json::nested;
using json::text_or_null;
using json::unclosed;

constexpr int kSchema = 1;

// For the rows that --compare judges one by one.
void add_deciles(const Row& row, Json& object) {
  if (const auto deciles = compare::deciles_of(row.durations)) object["deciles_ns"] = *deciles;
}

void print_ranges(const ProcessReport& report, const std::vector<const nvtx::Range*>& ranges,
                  const Style& style, BufferedOutput& out) {
  if (!report.nvtx || ranges.empty()) {
    out += "[]";
    return;
  }
  char separator = '[';
  for (const nvtx::Range* range : ranges) {
    const Row row = row_of(*range);
    Json object{{"name", row.name},
                {"thread", range->thread},
                {"thread_name", text_or_null(report.objects.thread(range->thread))},
                {"domain", text_or_null(report.nvtx->domains.at(range->domain))}};
    json::add_times(row, object);
    add_deciles(row, object);
    json::add_tables(report.tables(range->work), style_within(row.name, style), object,
                     [](const Row&, Json&) {});
    out += fmt::format("{}\n        {}", separator, nested(object, 4));
    separator = ',';
  }
  out += "\n      ]";
}

void print_events(const ProcessReport& report, trace::Nanoseconds origin, const Views& views,
                  const Style& style, BufferedOutput& out) {
  out += ",\n      \"events\": ";
  if (report.events) {
    json::print_events(*report.events, origin, views, style, out);
  } else {
    out += "[]";
  }
}

void add_warnings(const std::vector<Warning>& warnings, const Json& process, Json& array) {
  for (const Warning& warning : warnings) {
    array.push_back({{"code", warning.code}, {"process", process}, {"message", warning.message}});
    if (const std::optional<CallFailure>& failure = warning.failure) {
      array.back().update({{"call", failure->call},
                           {"error", failure->error},
                           {"kernels", failure->kernels},
                           {"count", failure->count}});
    }
  }
}

}  // namespace

void print_json_summary(const ProcessReport& report, const Style& style, const Write& write) {
  Json object{{"pid", report.pid},
              {"host", text_or_null(report.host)},
              {"rank", report.rank ? Json(*report.rank) : Json()},
              {"command", text_or_null(report.command)},
              {"complete", report.complete()},
              {"devices", json::devices(report.devices)}};
  json::add_tables(report, style, object, add_deciles);
  const std::vector<const nvtx::Range*> ranges = shown_ranges(report, style);
  if (style.trim.drops_rows()) {
    object["left_out"]["nvtx_ranges"] =
        (report.nvtx ? report.nvtx->ranges.size() : 0) - ranges.size();
  }
  BufferedOutput out(write);
  out += unclosed(object, 2) + ",\n      \"nvtx_ranges\": ";
  print_ranges(report, ranges, style, out);
  out += ",\n      \"unified_memory\": " + nested(json::unified_memory(report.unified_memory), 3);
  out.flush();
}

void print_json(const RunReport& run, const Views& views, const Style& style, const Write& write,
                const PrintedSummaries& summaries) {
  Json warnings = Json::array();
  add_warnings(run.warnings, Json(), warnings);
  if (run.merged) add_warnings(run.merged->warnings, Json(), warnings);
  for (std::size_t index = 0; index < run.processes.size(); ++index) {
    add_warnings(run.processes[index].warnings, index, warnings);
  }
  if (run.comparison) add_warnings(run.comparison->warnings, Json(), warnings);
  const Json head{{"schema", kSchema},
                  {"complete", run.complete()},
                  {"exit_status", run.exit_status ? Json(*run.exit_status) : Json()},
                  {"origin_ns", std::to_string(run.origin)},
                  {"warnings", std::move(warnings)}};
  BufferedOutput out(write);
  out += unclosed(head, 0) + ",\n  \"processes\": [";
  const Write append = [&out](std::string_view piece) { out += piece; };
  for (std::size_t index = 0; index < run.processes.size(); ++index) {
    out += index == 0 ? "\n    " : ",\n    ";
    if (summaries) {
      summaries(index, append);
    } else {
      print_json_summary(run.processes[index], style, append);
    }
    if (const auto& advice = run.processes[index].advice; views.advice)
      out += ",\n      \"advice\": " + (advice ? json::to_json(*advice) : "null");
    if (views.any_trace()) print_events(run.processes[index], run.origin, views, style, out);
    out += "\n    }";
  }
  out += run.processes.empty() ? "]" : "\n  ]";
  if (run.merged) {
    out += ",\n  \"merged\": ";
    json::print_merged(*run.merged, run.complete(), style, out);
  }
  if (run.comparison) {
    out += ",\n  \"comparison\": ";
    print_json(*run.comparison, style, append);
  }
  out += "\n}\n";
  out.flush();
}

}  // namespace gprof_lite::reporters
