#include "analysis/critical_path/what_if.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "analysis/advice/format.h"
#include "analysis/critical_path/caveats.h"
#include "analysis/critical_path/intervals.h"
#include "analysis/critical_path/path.h"
#include "analysis/critical_path/scaling.h"
#include "analysis/steps/steps.h"
#include "base/spelling.h"
#include "base/text.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::critical_path {
namespace {

constexpr std::size_t kPathRows = 5;
constexpr std::size_t kSuggestions = 5;

std::string suggestion_for(const Change& change, const Graph& graph, const ProcessReport& process,
                           const Scaling& scaling) {
  if (change.names_lines()) {
    return process.stack_settings ? "--stacks lists the lines that the run has."
                                  : "The profile has no call stacks: record it with --stacks.";
  }
  std::vector<std::string> names(scaling.range_names().begin(), scaling.range_names().end());
  for (const OperationName& name : graph.names) {
    const bool is_kernel = name.kind == Operation::Kind::kernel;
    names.push_back(is_kernel ? advice::short_kernel_name(name.symbol) : name.text);
  }
  NearestName nearest(change.pattern());
  for (const std::string& name : names) nearest.consider(name);
  std::string text = nearest.best().empty() ? "" : fmt::format("Did you mean {}? ", nearest.best());
  std::vector<std::string> longest;
  for (const auto* rows : {&process.kernels, &process.copies, &process.api_calls}) {
    for (const Row& row : *rows) {
      const std::string name =
          row.mangled_name.empty() ? row.name : advice::short_kernel_name(row.mangled_name);
      if (longest.size() < kSuggestions && std::ranges::count(longest, name) == 0)
        longest.push_back(name);
    }
  }
  if (longest.empty()) return text + "The run has no work and no calls.";
  return fmt::format("{}Some names in this run: {}.", text, fmt::join(longest, ", "));
}

// For each step, the last work before it and its own last.
using StepBounds = std::vector<std::pair<NodeId, NodeId>>;

StepBounds bounds_of(const Graph& graph, const steps::Steps& found) {
  std::unordered_map<Time, NodeId> by_end;
  for (const trace::Span step : found.spans)
    by_end.insert({{graph.time_of(step.start), kNone}, {graph.time_of(step.end), kNone}});
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (graph.label(id).role != Role::work) continue;
    if (const auto bound = by_end.find(graph.nodes[id].end); bound != by_end.end())
      bound->second = id;
  }
  StepBounds bounds;
  for (const trace::Span step : found.spans) {
    const std::pair ends(by_end[graph.time_of(step.start)], by_end[graph.time_of(step.end)]);
    if (ends.first != kNone && ends.second != kNone) bounds.push_back(ends);
  }
  return bounds;
}

struct Outcome {
  trace::Nanoseconds step = 0;
  std::vector<Time> on_path;  // by name, and last the rest
};

// With steps, `on_path` is the mean of theirs.
Outcome outcome_of(const Schedule& schedule, const StepBounds& steps, std::size_t cycle) {
  const Graph& graph = schedule.graph();
  Outcome outcome{0, std::vector<Time>(graph.names.size() + 1)};
  Intervals counted;
  std::vector<trace::Nanoseconds> times;
  for (const auto& [first, last] : steps) {
    counted.add(schedule.end(first), schedule.end(last));
    times.push_back(nanoseconds(schedule.end(last) - schedule.end(first)));
  }
  if (!steps.empty()) outcome.step = steps::median_of_cycles(times, std::min(cycle, times.size()));
  walk_path(schedule, [&](const Segment& segment) {
    outcome.on_path[segment.node != kNone ? graph.label(segment.node).name : graph.names.size()] +=
        steps.empty()
            ? segment.to - segment.from
            : counted.overlap(segment.from, segment.to) / static_cast<double>(steps.size());
  });
  return outcome;
}

std::vector<WhatIf::Times> path_rows(const Graph& graph, const Outcome& before,
                                     const Outcome& after, bool demangle) {
  std::map<std::string_view, std::pair<Time, Time>> by_name;
  for (std::size_t name = 0; name < after.on_path.size(); ++name) {
    auto& [recorded, predicted] =
        by_name[name < graph.names.size() ? graph.names[name].shown(demangle) : kOtherTime];
    recorded += before.on_path[name];
    predicted += after.on_path[name];
  }
  std::vector<WhatIf::Times> rows;
  rows.reserve(by_name.size());
  for (const auto& [name, times] : by_name)
    rows.push_back({std::string(name), nanoseconds(times.first), nanoseconds(times.second)});
  std::ranges::sort(rows, std::greater(), [](const WhatIf::Times& row) {
    return std::tie(row.predicted, row.recorded, row.name);
  });
  const auto largest = std::ranges::max_element(rows, {}, &WhatIf::Times::recorded);
  const std::size_t kept = std::min(rows.size(), kPathRows);
  const bool has_largest = std::cmp_less(largest - rows.begin(), kept);
  if (!has_largest) std::swap(rows[kept], *largest);
  rows.resize(has_largest ? kept : kept + 1);
  std::erase_if(rows, [](const WhatIf::Times& row) { return row.recorded + row.predicted == 0; });
  return rows;
}

// Kernels that run side by side slow each other by an amount that no record shows.
void check_sharing(const Graph& graph, const Scaling& scaling, std::vector<Warning>& caveats) {
  std::map<std::uint32_t, NodeId> running;  // by device, the kernel that ends last
  Time changed = 0;
  Time shared = 0;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Label& label = graph.label(id);
    if (label.role != Role::work || graph.names[label.name].kind != Operation::Kind::kernel)
      continue;
    const Node& kernel = graph.nodes[id];
    NodeId& other = running.try_emplace(graph.lanes[label.lane].device, kNone).first->second;
    const bool is_changed = scaling.factor(id) != 1;
    if (is_changed) changed += kernel.end - kernel.start;
    const Time overlap = std::min(kernel.end, graph.end_of(other)) - kernel.start;
    if (overlap > 0 && (is_changed || scaling.factor(other) != 1)) shared += overlap;
    if (kernel.end > graph.end_of(other)) other = id;
  }
  if (shared <= changed / 10) return;
  caveats.push_back(caveat(fmt::format(
      "For {:.0f}% of their time the changed kernels ran beside others. The prediction keeps the "
      "others' times, which change too if they compete for the GPU.",
      100 * std::min(shared / changed, 1.0))));
}

// Whether the host gets further ahead of the GPU than a launch queue holds.
bool overfills_queue(const Schedule& schedule) {
  constexpr std::size_t kQueueDepth = 1024;
  constexpr std::size_t kMargin = 128;
  const Graph& graph = schedule.graph();
  std::deque<NodeId> queue;  // the first work of each call
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeId call = graph.nodes[id].cause;
    if (graph.label(id).role != Role::work || call == kNone) continue;
    if (!queue.empty() && graph.nodes[queue.back()].cause == call) continue;
    queue.push_back(id);
    if (queue.size() <= kQueueDepth + kMargin) continue;
    if (schedule.end(queue.front()) > schedule.end(call)) return true;
    queue.pop_front();
  }
  return false;
}

void check_limits(const Graph& graph, const WhatIf& result, std::vector<Warning>& caveats) {
  if (std::ranges::any_of(graph.names, trace::is_collective, &OperationName::symbol)) {
    caveats.push_back(caveat(
        "Collectives wait for other GPUs. The prediction keeps their times, as if those gained as "
        "much as this one."));
  }
  for (const WhatIf::Pattern& pattern : result.patterns) {
    if (std::ranges::count(pattern.matches, kRangeWithoutCalls, &WhatIf::Match::kind) == 0)
      continue;
    caveats.push_back(caveat(fmt::format(
        "{} matches ranges on a thread that does not use the GPU. Nothing is known to wait for "
        "those, so the prediction leaves them out.",
        pattern.text)));
  }
}

}  // namespace

WhatIf predict(const Graph& graph, const ProcessReport& process, trace::EventSource& events,
               std::span<const Change> changes, bool demangle, std::vector<Warning>& caveats) {
  const Scaling scaling(graph, changes, events);
  WhatIf result;
  for (const Change& change : changes) {
    WhatIf::Pattern pattern{change.pattern(), change.factor()};
    for (const auto& [what, count] : scaling.matches(result.patterns.size()))
      pattern.matches.push_back({what.first, what.second, count});
    std::ranges::sort(pattern.matches, {}, [](const WhatIf::Match& match) {
      return std::tuple(match.kind != "range" && match.kind != "line", UINT64_MAX - match.count,
                        std::string_view(match.name));
    });
    if (pattern.matches.empty())
      pattern.suggestion = suggestion_for(change, graph, process, scaling);
    result.patterns.push_back(std::move(pattern));
  }
  if (std::ranges::all_of(result.patterns, [](const auto& each) { return each.matches.empty(); }))
    return result;

  const steps::Steps* found = process.loop();
  const StepBounds bounds = found != nullptr ? bounds_of(graph, *found) : StepBounds();
  const std::size_t cycle = found != nullptr ? found->cycle : 1;
  const Schedule recorded(graph);
  const Schedule replayed(graph, scaling);
  const Outcome before = outcome_of(recorded, bounds, cycle);
  const Outcome after = outcome_of(replayed, bounds, cycle);
  result.wall = {"Wall time", nanoseconds(recorded.wall_time()), nanoseconds(replayed.wall_time())};
  if (!bounds.empty()) result.step = {"Step", before.step, after.step};
  result.path = path_rows(graph, before, after, demangle);
  check_sharing(graph, scaling, caveats);
  if (overfills_queue(replayed) && !overfills_queue(recorded)) {
    caveats.push_back(caveat(
        "The launch queue would fill, which the prediction leaves out. The host's later work could "
        "then end later than it says."));
  }
  check_limits(graph, result, caveats);
  return result;
}

}  // namespace gprof_lite::analysis::critical_path
