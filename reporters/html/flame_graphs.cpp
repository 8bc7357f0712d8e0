// Each process's time by call stack, for page/flame_tree.js.
//
// A tree that is too large loses its narrowest frames. Their time goes to a frame "[pruned]" below
// the nearest caller that is kept, so every frame that remains has its exact width.

#include <algorithm>
#include <array>
#include <map>

#include "analysis/stacks/profile.h"
#include "base/json_writer.h"
#include "reporters/html/largest.h"
#include "reporters/html/page.h"

namespace gprof_lite::reporters::html {
namespace {

// The processes share the first, but each may have the second.
constexpr std::size_t kMaxGraphFrames = 100'000;
constexpr std::size_t kMinGraphFrames = 10'000;

using Times = std::array<trace::Nanoseconds, std::size(stacks::kWeights)>;

// For each frame, the largest share of a weight's total that it has with its callees.
std::vector<double> widths_of(const stacks::Profile& profile) {
  const stacks::Tree& tree = *profile.tree;
  std::vector<double> widths(tree.size());
  for (const stacks::Weight& weight : stacks::kWeights) {
    std::vector<double> times(tree.size());
    for (const auto& [stack, totals] : profile.by_stack)
      times[stack] = static_cast<double>(weight.of(totals));
    for (auto frame = static_cast<trace::StackId>(tree.size() - 1); frame != trace::kNoStack;
         --frame)
      times[tree[frame].caller] += times[frame];
    if (times[trace::kNoStack] == 0) continue;
    for (std::size_t frame = 0; frame < tree.size(); ++frame)
      widths[frame] = std::max(widths[frame], times[frame] / times[trace::kNoStack]);
  }
  return widths;
}

void add_graph(JsonWriter& json, const stacks::Profile& profile, std::size_t max_frames,
               FrameTable& frames) {
  const stacks::Tree& tree = *profile.tree;
  // A caller is at least as wide as its callees and comes before them, so it is kept if they are.
  const std::vector<bool> is_kept = choose_largest(widths_of(profile), max_frames);
  std::vector<trace::StackId> nearest_kept(tree.size());
  for (trace::StackId frame = 1; frame < tree.size(); ++frame)
    nearest_kept[frame] = is_kept[frame] ? frame : nearest_kept[tree[frame].caller];

  std::map<std::uint32_t, Times> by_frame;
  Times pruned{};
  for (const auto& [stack, totals] : profile.by_stack) {
    std::uint32_t frame = frames.add(tree, nearest_kept[stack]);
    if (!is_kept[stack]) frame = frames.add_note(frame, "[pruned]");
    if (stack == trace::kNoStack) frame = frames.add_note(frame, "[no stack]");
    Times& times = by_frame[frame];
    for (std::size_t weight = 0; weight < times.size(); ++weight) {
      const trace::Nanoseconds time = stacks::kWeights[weight].of(totals);
      times[weight] = saturating_add(times[weight], time);
      if (!is_kept[stack]) pruned[weight] = saturating_add(pruned[weight], time);
    }
  }
  json.member("pruned_ns", pruned);
  json.key("stacks").objects(by_frame, [&](const auto& entry) {
    json.member("frame", entry.first);
    json.member("times_ns", entry.second);
  });
}

}  // namespace

void write_flame_graphs(const timeline::Timeline& timeline, FrameTable& frames,
                        const Write& write) {
  std::size_t graphs = 0;
  for (const timeline::Process& process : timeline.processes)
    graphs += process.report->stacks ? 1 : 0;
  const std::size_t max_frames =
      std::max(kMaxGraphFrames / std::max<std::size_t>(graphs, 1), kMinGraphFrames);
  JsonWriter json(JsonWriter::Layout::compact, write);
  json.object([&] {
    json.key("weights").objects(stacks::kWeights, [&](const stacks::Weight& weight) {
      json.member("key", weight.key);
      json.member("label", weight.label);
    });
    json.key("processes").array([&] {
      for (const timeline::Process& process : timeline.processes) {
        if (const auto& profile = process.report->stacks) {
          json.object([&] { add_graph(json, *profile, max_frames, frames); });
        } else {
          json.value(nullptr);
        }
      }
    });
  });
  json.finish();
}

}  // namespace gprof_lite::reporters::html
