// The JSON report, from the top down.
#include "reporters/json/parts.h"

namespace gprof_lite::reporters {
namespace {

constexpr int kSchema = 1;
constexpr std::size_t kProcessDepth = 3;  // of its members: the document, `processes`, the process

void add_warnings(JsonWriter& json, const std::vector<Warning>& warnings,
                  std::optional<std::size_t> process = {}) {
  for (const Warning& warning : warnings) {
    json.object([&] {
      json.member("code", warning.code);
      json.member("process", process);
      json.member("message", warning.message);
      if (!warning.failure) return;
      json.member("call", warning.failure->call);
      json.member("error", warning.failure->error);
      json.member("kernels", warning.failure->kernels);
      json.member("count", warning.failure->count);
      if (warning.failure->bytes != 0) json.member("bytes", warning.failure->bytes);
    });
  }
}

}  // namespace

void print_json_summary(const ProcessReport& report, const Style& style, const Write& write) {
  JsonWriter json(JsonWriter::Layout::indented, write, kProcessDepth);
  json::add_process(json, report, style);
  json.finish();
}

void print_json(const RunReport& run, const Views& views, const Style& style, const Write& write,
                const PrintedSummaries& summaries) {
  JsonWriter json(JsonWriter::Layout::indented, write);
  json.object([&] {
    json.member("schema", kSchema);
    json.member("complete", run.complete());
    json.member("exit_status", run.exit_status);
    json.member("origin_ns", std::to_string(run.origin));
    if (!run.earlier_step_times.empty())
      json.member("earlier_step_times_ns", run.earlier_step_times);
    json.key("warnings").array([&] {
      add_warnings(json, run.warnings);
      if (run.merged) add_warnings(json, run.merged->warnings);
      for (std::size_t index = 0; index < run.processes.size(); ++index) {
        add_warnings(json, run.processes[index].warnings, index);
      }
      if (run.comparison) add_warnings(json, run.comparison->warnings);
    });
    std::size_t index = 0;
    json.key("processes").objects(run.processes, [&](const ProcessReport& process) {
      if (summaries) {
        json.insert_members(std::bind_front(summaries, index++));
      } else {
        json::add_process(json, process, style);
      }
      if (views.advice) json::write_advice(json.key("advice"), process.advice.get());
      if (views.any_trace())
        json::write_events(json.key("events"), process.events.get(), run.origin, views, style);
    });
    if (run.merged) json::write_merged(json.key("merged"), *run.merged, run.complete(), style);
    if (run.comparison) json::write_comparison(json.key("comparison"), *run.comparison, style);
  });
  json.finish("\n");
}

}  // namespace gprof_lite::reporters
