#include "analysis/stacks/cpu_profile.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/sections/section_of.h"

namespace gprof_lite::analysis::stacks {
namespace {

struct SampledRow {
  std::string name;
  std::uint64_t time;
};

constexpr Column<SampledRow> kSampledColumns[] = {
    {"name", "Name", Unit::text, &SampledRow::name, Merge::key},
    {"time_ns", "Time", Unit::time, &SampledRow::time, Merge::sum},
};
constexpr SectionInfo kCpuInfo{.key = kCpuProfile,
                               .title = "CPU profiling",
                               .shape = SectionInfo::Shape::tree,
                               .order_by = "time_ns",
                               .on_request = true};

std::string sampled_name(const Place& place, const CpuProfileOptions& options) {
  const bool is_python = place.library.empty() && !place.file.empty();
  std::string name = place.function.empty() ? "???" : place.function;
  const std::string_view path = is_python ? place.file : place.library;
  if (!options.shows_library && (is_python ? !options.by_instruction : place.function.empty()))
    name += fmt::format(" ({})", path.substr(path.rfind('/') + 1));
  if (options.shows_library && place.kind != FrameKind::note) name += fmt::format(" {}", path);
  if (!options.by_instruction || place.kind == FrameKind::note) return name;
  if (is_python) return fmt::format("{} ({})", name, place.position());
  return place.line != 0 ? fmt::format("{} ({} {:#x})", name, place.position(), place.address)
                         : fmt::format("{} ({:#x})", name, place.address);
}

}  // namespace

std::shared_ptr<const Section> cpu_profile(const Profile& profile,
                                           const CpuProfileOptions& options) {
  using Mode = CpuProfileOptions::Mode;
  const auto section = std::make_shared<SectionOf<SampledRow>>(kCpuInfo, kSampledColumns);
  const Tree& tree = *profile.tree;
  for (const auto& [key, time] : profile.samples) {
    const auto [thread, stack] = key;
    std::vector<StackId> path = tree.path(stack);
    if ((options.mode == Mode::flat || !options.unwinds) && !path.empty())
      path.erase(path.begin(), path.end() - 1);
    if (options.mode == Mode::bottom_up) std::ranges::reverse(path);
    if (options.max_depth != 0 && path.size() > options.max_depth) path.resize(options.max_depth);
    RowScope scope;
    if (options.by_thread) scope.parent = section->add({fmt::format("Thread {}", thread), time});
    for (const StackId frame : path)
      scope.parent = section->add({sampled_name(*tree[frame].place, options), time}, scope);
  }
  return section;
}

}  // namespace gprof_lite::analysis::stacks
