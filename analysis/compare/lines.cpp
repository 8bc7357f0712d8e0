#include "analysis/compare/lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/format.h"

namespace gprof_lite::analysis::compare {
namespace {

constexpr std::size_t kMaxLines = 5;
// A line must grow by this share of the run's GPU time.
constexpr double kLeastGpuShare = 0.01;
// The host's times vary far more from run to run, and are partly sampled.
constexpr double kLeastIdleShare = 0.05;
constexpr double kLeastIdleGrowth = 0.25;

// A line keeps its text when an edit moves it, and its file's name when the checkout moves.
using LineKey = std::tuple<std::string, std::string, std::string, std::uint32_t>;

std::map<LineKey, Site> by_text(const ComparedRun& run) {
  std::map<LineKey, Site> lines;
  for (const Process& process : run.processes) {
    for (const Site& site : process.sites) {
      const stacks::Place& place = site.place;
      const LineKey key{place.file.substr(place.file.rfind('/') + 1), place.function, place.source,
                        place.source.empty() ? place.line : 0};
      Site& sum = lines.try_emplace(key, place).first->second;
      sum.gpu_time = saturating_add(sum.gpu_time, site.gpu_time);
      sum.idle_time = saturating_add(sum.idle_time, site.idle_time);
    }
  }
  return lines;
}

}  // namespace

std::string SlowerLine::change() const {
  using advice::format_time;
  const std::string gpu =
      fmt::format("GPU time {} -> {}", format_time(base_gpu_time), format_time(now.gpu_time));
  const std::string idle =
      fmt::format("GPU idle {} -> {}", format_time(base_idle_time), format_time(now.idle_time));
  return !has_more_idle_time ? gpu : !has_more_gpu_time ? idle : gpu + ", " + idle;
}

std::vector<SlowerLine> slower_lines(const ComparedRun& base, const ComparedRun& now, double scale,
                                     double threshold) {
  const std::map<LineKey, Site> before = by_text(base);
  const std::map<LineKey, Site> after = by_text(now);
  if (before.empty()) return {};
  // A line that was edited in place keeps its position.
  std::map<std::string, const Site*> edited;
  double gpu_time = 0;
  double idle_time = 0;
  for (const auto& [key, site] : before) {
    if (!after.contains(key)) edited[site.place.position()] = &site;
    gpu_time += to_double(site.gpu_time) * scale;
    idle_time += to_double(site.idle_time) * scale;
  }
  const auto scaled = [scale](trace::Nanoseconds time) {
    return static_cast<trace::Nanoseconds>(std::min(to_double(time) * scale, 1e19));
  };
  const auto grew = [](trace::Nanoseconds from, trace::Nanoseconds to, double share, double least) {
    return to_double(to) - to_double(from) > std::max(to_double(from) * share, least);
  };
  std::vector<SlowerLine> lines;
  for (const auto& [key, site] : after) {
    const Site* old = before.contains(key) ? &before.at(key) : edited[site.place.position()];
    SlowerLine line{site, scaled(old != nullptr ? old->gpu_time : 0),
                    scaled(old != nullptr ? old->idle_time : 0)};
    line.has_more_gpu_time =
        grew(line.base_gpu_time, site.gpu_time, threshold, gpu_time * kLeastGpuShare);
    line.has_more_idle_time =
        grew(line.base_idle_time, site.idle_time, std::max(threshold, kLeastIdleGrowth),
             (gpu_time + idle_time) * kLeastIdleShare);
    if (line.has_more_gpu_time || line.has_more_idle_time) lines.push_back(std::move(line));
  }
  std::ranges::sort(lines, std::greater(), [](const SlowerLine& line) {
    return (line.has_more_gpu_time ? to_double(line.now.gpu_time - line.base_gpu_time) : 0) +
           (line.has_more_idle_time ? to_double(line.now.idle_time - line.base_idle_time) : 0);
  });
  if (lines.size() > kMaxLines) lines.resize(kMaxLines);
  return lines;
}

}  // namespace gprof_lite::analysis::compare
