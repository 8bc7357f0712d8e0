// The page's data except its timeline and call stacks, as page/types.d.ts describes it.
#include "reporters/html/page.h"

#include <utility>

#include "analysis/kernel_lines/kernel_lines.h"
#include "analysis/stacks/cpu_profile.h"
#include "analysis/stacks/sites.h"
#include "reporters/html/kernel_view.h"
#include "reporters/html/largest.h"
#include "reporters/html/memory.h"
#include "reporters/json/parts.h"

namespace gprof_lite::reporters::html {
namespace {

constexpr std::size_t kBins = 32;
// These sections grow with the number of call stacks.
constexpr std::array kLimitedSections = {stacks::kCallSites, stacks::kOtherSites,
                                         stacks::kLaunchedBy, stacks::kCpuProfile};
constexpr std::size_t kMaxLimitedRows = 10'000;

void write_warnings(JsonWriter& json, const std::vector<Warning>& warnings) {
  json.objects(warnings, [&](const Warning& warning) {
    json.member("code", warning.code);
    json.member("message", warning.message);
    json.member("incomplete", warning.makes_incomplete);
    json.member("note", warning.is_note());
  });
}

void add_migrations(JsonWriter& json, const UnifiedMemoryStatistics& statistics,
                    const ObjectNames& objects) {
  const auto add = [&](const UnifiedMemoryStatistics::RowKind& kind, std::string_view place,
                       const UnifiedMemoryStatistics::Tally& tally) {
    if (tally.count == 0) return;
    json.object([&] {
      json.member("name", kind.label);
      json.member("place", place);
      json.member("calls", tally.count);
      json.member("bytes", null_unless(kind.has_size, tally.bytes));
      json.member("total_ns", null_unless(kind.has_time, tally.time));
    });
  };
  for (const auto& [device, tallies] : statistics.devices()) {
    for (std::size_t index = 0; index < tallies.size(); ++index) {
      add(UnifiedMemoryStatistics::kRows[index], objects.device(device), tallies[index]);
    }
  }
  for (std::size_t index = 0; index < statistics.cpu_totals().size(); ++index) {
    add({UnifiedMemoryStatistics::kCpuTotals[index].label}, "CPU",
        {statistics.cpu_totals()[index]});
  }
}

void add_histogram(JsonWriter& json, const Durations& durations) {
  json.key("histogram").array([&] {
    for (const auto& [min, max, count] : durations.histogram(kBins))
      json.value(std::array{min, max, count});
  });
}

trace::Nanoseconds gpu_time_of(const nvtx::Tallies& work) {
  trace::Nanoseconds time = 0;
  for (const auto& [operation, tally] : work) {
    if (operation.kind() != Operation::Kind::call)
      time = saturating_add(time, tally.durations.total());
  }
  return time;
}

void add_range(JsonWriter& json, const ProcessReport& process, const NvtxReport& nvtx,
               const nvtx::Range& range) {
  const Row row = row_of(range);
  std::string place = process.objects.thread_label(range.thread);
  if (const std::string& domain = nvtx.domains.at(range.domain); !domain.empty()) {
    place += ", " + domain;
  }
  const trace::Nanoseconds inferred = gpu_time_of(range.inferred);
  json.member("name", row.name);
  json.member("place", place);
  json.member("gpu_ns", saturating_add(gpu_time_of(range.work), inferred));
  if (inferred > 0) json.member("inferred_ns", inferred);
  json::add_times(json, row);
  add_histogram(json, row.durations);
}

// Returns how many it removed. In a tree, no row is larger than its parent, so none is orphaned.
std::size_t keep_largest_rows(const Section& section, std::vector<SectionRow>& rows) {
  if (std::ranges::count(kLimitedSections, section.info().key) == 0) return 0;
  const std::size_t column = section.column(section.info().order_by);
  std::vector<double> sizes;
  sizes.reserve(rows.size());
  for (const SectionRow& row : rows) sizes.push_back(row.cells[column].number());
  const std::vector<bool> is_kept = choose_largest(sizes, kMaxLimitedRows);
  std::vector<SectionRow> kept;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (is_kept[index]) kept.push_back(std::move(rows[index]));
  }
  rows = std::move(kept);
  return sizes.size() - rows.size();
}

void add_section(JsonWriter& json, const Section& section, const ObjectNames& objects,
                 const Style& style) {
  // In the order of Shape.
  constexpr std::array kShapes = {"table", "series", "tree"};
  json.member("key", section.info().key);
  json.member("title", section.info().title);
  json.member("shape", kShapes[static_cast<std::size_t>(section.info().shape)]);
  json.member("note", section.info().note);
  json.member("of_memory", section.info().placement == SectionInfo::Placement::memory);
  json.key("titles").array([&] {
    for (const ColumnInfo& column : section.columns()) json.value(column.title);
  });
  json.key("keys").array([&] {
    for (const ColumnInfo& column : section.columns()) json.value(column.key);
  });
  std::vector<SectionRow> rows = section.visible_rows();
  json.member("left_out", keep_largest_rows(section, rows));
  const KernelName* last = nullptr;
  json.key("rows").objects(rows, [&](const SectionRow& row) {
    // A name can be long, so it is given only where it changes.
    const KernelName* kernel = row.scope.kernel.get();
    if (std::exchange(last, kernel) != kernel && kernel != nullptr)
      json.member("kernel", kernel->shown(style.demangle));
    if (row.scope.device) json.member("place", objects.device(*row.scope.device));
    json.member("depth", row.depth);
    json.key("cells").objects(row.cells, [&](const SectionCell& cell) {
      json::write_cell(json.key("value"), cell);
      json.member("unit", unit_word(cell.unit));
    });
  });
}

void write_span(JsonWriter& json, trace::Span span, trace::Nanoseconds origin) {
  json.object([&] {
    json.member("start", saturating_sub(span.start, origin));
    json.member("end", saturating_sub(span.end, origin));
  });
}

void write_examples(JsonWriter& json, const advice::Advice* advice, trace::Nanoseconds origin) {
  json.array([&] {
    if (advice == nullptr) return;
    for (const auto* findings : {&advice->findings, &advice->start_up}) {
      for (const advice::Finding& finding : *findings)
        finding.example ? write_span(json, *finding.example, origin) : json.value(nullptr);
    }
  });
}

void write_step_spans(JsonWriter& json, const steps::Steps* found, trace::Nanoseconds origin) {
  constexpr std::size_t kMaxBars = 250;
  if (found == nullptr) return json.value(nullptr);
  const std::span spans(found->spans);
  const std::size_t in_bar = (spans.size() + kMaxBars - 1) / kMaxBars;
  json.object([&] {
    write_span(json.key("typical"), found->typical, origin);
    json.key("slow").array([&] {
      for (const steps::SlowStep& step : found->slow) write_span(json, step.time, origin);
    });
    json.member("steps_in_bar", in_bar);
    json.key("bars").array([&] {
      for (std::size_t first = 0; first < spans.size(); first += in_bar) {
        const std::span bar = spans.subspan(first, std::min(in_bar, spans.size() - first));
        write_span(json, std::ranges::max(bar, {}, &trace::Span::duration), origin);
      }
    });
  });
}

void add_process(JsonWriter& json, const ProcessReport& report, const Style& style) {
  json.member("command", report.command);
  json::write_devices(json.key("devices"), report.devices);
  write_warnings(json.key("warnings"), report.warnings);
  json.key("unified_memory").array([&] {
    if (report.unified_memory) add_migrations(json, *report.unified_memory, report.objects);
  });
  json::write_advice(json.key("advice"), report.advice.get());
  json.key("steps");
  report.steps ? json::write_steps(json, *report.steps, report.is_steady) : json.value(nullptr);
  json::for_each_table(report, style,
                       [&](const char* key, json::SummaryTable table, const auto& rows) {
                         json.key(key).objects(rows, [&](const Row& row) {
                           json::add_row(json, table, row, style);
                           if (row.shown_name(style.demangle) != row.name)
                             json.member("demangled_name", row.name);
                           add_histogram(json, row.durations);
                         });
                       });
  const NvtxReport none;
  const NvtxReport& nvtx = report.nvtx ? *report.nvtx : none;
  json.key("nvtx_ranges").objects(nvtx.ranges, [&](const nvtx::Range* range) {
    add_range(json, report, nvtx, *range);
  });
  // The view of a kernel shows its lines better than a table would.
  Sections tables = report.sections;
  std::erase_if(tables, [](const auto& one) { return one->info().key == kernel_lines::kLines; });
  json.key("sections").objects(tables, [&](const auto& section) {
    add_section(json, *section, report.objects, style);
  });
  if (report.critical_path && report.critical_path->what_if)
    json::write_what_if(json.key("what_if"), *report.critical_path->what_if);
  json.member("samples_lines", report.samples_lines);
  write_kernel_lines(json.key("kernel_lines"), report.sections, style);
}

void add_ranks(JsonWriter& json, const ranks::Report& report, const Style& style) {
  json.member("findings", report.findings);
  write_warnings(json.key("caveats"), report.caveats);
  json.key("sections").objects(report.sections, [&](const auto& section) {
    add_section(json, *section, {}, style);
  });
}

}  // namespace

void write_summary(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                   const Write& write) {
  JsonWriter json(JsonWriter::Layout::compact, write);
  json.object([&] {
    json.member("complete", run.complete());
    json.member("merged", run.merged != nullptr);
    if (run.merged && run.merged->across_ranks)
      json.key("across_ranks").object([&] { add_ranks(json, *run.merged->across_ranks, style); });
    json.member("exit_status", run.exit_status);
    json.member("origin_ns", std::to_string(timeline.origin));
    write_warnings(json.key("warnings"), timeline.warnings);
    write_kernel_view(json.key("kernel_view"), timeline);
    json.key("processes").objects(timeline.processes, [&](const timeline::Process& process) {
      json.member("name", process.name);
      add_process(json, *process.report, style);
      write_examples(json.key("examples"), process.report->advice.get(), timeline.origin);
      write_step_spans(json.key("step_spans"), process.report->loop(), timeline.origin);
      write_areas(json.key("memory"), process.report->memory.get(), timeline.origin);
    });
  });
  json.finish();
}

}  // namespace gprof_lite::reporters::html
