// Each process's time, and its memory at the peak, by call stack, for page/flame_tree.js.
//
// A tree that is too large loses its narrowest frames. Their amounts go to a frame "[pruned]" below
// the nearest caller that is kept, so every frame that remains has its exact width.

#include <algorithm>
#include <map>

#include "analysis/stacks/profile.h"
#include "base/json_writer.h"
#include "reporters/html/largest.h"
#include "reporters/html/memory.h"
#include "reporters/html/page.h"

namespace gprof_lite::reporters::html {
namespace {

// The trees share the first, but each may have the second.
constexpr std::size_t kMaxGraphFrames = 100'000;
constexpr std::size_t kMinGraphFrames = 10'000;

struct Graph {
  std::string weight;
  std::string label;
  Unit unit;
  std::vector<std::pair<trace::StackId, std::uint64_t>> amounts;
};

std::vector<Graph> graphs_of(const stacks::Profile& profile) {
  std::vector<Graph> graphs;
  for (const stacks::Weight& weight : stacks::kWeights) {
    graphs.push_back({std::string(weight.key), std::string(weight.label), Unit::time});
    for (const auto& [stack, totals] : profile.by_stack) {
      if (const trace::Nanoseconds time = weight.of(totals); time != 0)
        graphs.back().amounts.emplace_back(stack, time);
    }
  }
  return graphs;
}

std::vector<Graph> graphs_of(const memory::Report& report) {
  std::vector<Graph> graphs;
  graphs.reserve(report.areas.size());
  for (const memory::Area& area : report.areas) {
    graphs.push_back({weight_of(area),
                      "peak " + area.name(),
                      Unit::bytes,
                      {area.peak_by_stack.begin(), area.peak_by_stack.end()}});
  }
  return graphs;
}

// For each frame, the largest share of a graph's total that it has with its callees.
std::vector<double> widths_of(const stacks::Tree& tree, const std::vector<Graph>& graphs) {
  std::vector<double> widths(tree.size());
  for (const Graph& graph : graphs) {
    std::vector<double> totals(tree.size());
    for (const auto& [stack, amount] : graph.amounts) totals[stack] = static_cast<double>(amount);
    for (auto frame = static_cast<trace::StackId>(tree.size() - 1); frame != trace::kNoStack;
         --frame)
      totals[tree[frame].caller] += totals[frame];
    if (totals[trace::kNoStack] == 0) continue;
    for (std::size_t frame = 0; frame < tree.size(); ++frame)
      widths[frame] = std::max(widths[frame], totals[frame] / totals[trace::kNoStack]);
  }
  return widths;
}

void add_graphs(JsonWriter& json, const stacks::Tree& tree, const std::vector<Graph>& graphs,
                std::size_t max_frames, FrameTable& frames) {
  // A caller is at least as wide as its callees and comes before them, so it is kept if they are.
  const std::vector<bool> is_kept = choose_largest(widths_of(tree, graphs), max_frames);
  std::vector<trace::StackId> nearest_kept(tree.size());
  for (trace::StackId frame = 1; frame < tree.size(); ++frame)
    nearest_kept[frame] = is_kept[frame] ? frame : nearest_kept[tree[frame].caller];

  for (const Graph& graph : graphs) {
    std::map<std::uint32_t, std::uint64_t> by_frame;
    std::uint64_t pruned = 0;
    for (const auto& [stack, amount] : graph.amounts) {
      std::uint32_t frame = frames.add(tree, nearest_kept[stack]);
      if (!is_kept[stack]) {
        frame = frames.add_note(frame, "[pruned]");
        pruned = saturating_add(pruned, amount);
      }
      if (stack == trace::kNoStack) frame = frames.add_note(frame, "[no stack]");
      by_frame[frame] = saturating_add(by_frame[frame], amount);
    }
    json.object([&] {
      json.member("weight", graph.weight);
      json.member("label", graph.label);
      json.member("unit", unit_word(graph.unit));
      json.member("pruned", pruned);
      json.key("stacks").objects(by_frame, [&](const auto& entry) {
        json.member("frame", entry.first);
        json.member("amount", entry.second);
      });
    });
  }
}

}  // namespace

void write_flame_graphs(const timeline::Timeline& timeline, FrameTable& frames,
                        const Write& write) {
  std::size_t trees = 0;
  for (const timeline::Process& process : timeline.processes)
    trees += (process.report->stacks ? 1 : 0) + (process.report->memory ? 1 : 0);
  const std::size_t max_frames =
      std::max(kMaxGraphFrames / std::max<std::size_t>(trees, 1), kMinGraphFrames);
  JsonWriter json(JsonWriter::Layout::compact, write);
  const auto add = [&](const auto& source) {
    if (source) add_graphs(json, *source->tree, graphs_of(*source), max_frames, frames);
  };
  json.array([&] {
    for (const timeline::Process& process : timeline.processes) {
      json.array([&] {
        add(process.report->stacks);
        add(process.report->memory);
      });
    }
  });
  json.finish();
}

}  // namespace gprof_lite::reporters::html
