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
// A line must have this share of the growth of a peak.
constexpr double kMinGrowthShare = 0.01;

// A line keeps its text when an edit moves it, and its file's name when the checkout moves.
using LineKey = std::tuple<std::string, std::string, std::string, std::uint32_t>;
using Lines = std::map<LineKey, Site>;

Lines by_text(const std::vector<Site>& sites, Lines lines = {}) {
  for (const Site& site : sites) {
    const stacks::Place& place = site.place;
    const LineKey key{place.file.substr(place.file.rfind('/') + 1), place.function, place.source,
                      place.source.empty() ? place.line : 0};
    Site& sum = lines.try_emplace(key, place).first->second;
    sum.gpu_time = saturating_add(sum.gpu_time, site.gpu_time);
    sum.idle_time = saturating_add(sum.idle_time, site.idle_time);
    sum.bytes = saturating_add(sum.bytes, site.bytes);
  }
  return lines;
}

Lines by_text(const ComparedRun& run) {
  Lines lines;
  for (const Process& process : run.processes) lines = by_text(process.sites, std::move(lines));
  return lines;
}

// Each line of `after`, behind its figures in `before`. Those of a new line are 0.
std::vector<std::pair<Site, Site>> pair_lines(const Lines& before, const Lines& after) {
  // A line that was edited in place keeps its position.
  std::map<std::string, Site> edited;
  for (const auto& [key, site] : before) {
    if (!after.contains(key)) edited[site.place.position()] = site;
  }
  std::vector<std::pair<Site, Site>> pairs;
  for (const auto& [key, site] : after)
    pairs.emplace_back(before.contains(key) ? before.at(key) : edited[site.place.position()], site);
  return pairs;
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
  const Lines before = by_text(base);
  if (before.empty()) return {};
  double gpu_time = 0;
  double idle_time = 0;
  for (const auto& [key, site] : before) {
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
  for (const auto& [old, site] : pair_lines(before, by_text(now))) {
    SlowerLine line{site, scaled(old.gpu_time), scaled(old.idle_time)};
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

std::string LargerLine::change() const {
  return fmt::format("{} -> {}", advice::format_size(base_bytes), advice::format_size(now.bytes));
}

std::vector<LargerLine> larger_lines(const Peak& base, const Peak& now) {
  const double least = to_double(saturating_sub(now.bytes, base.bytes)) * kMinGrowthShare;
  std::vector<LargerLine> lines;
  for (const auto& [old, site] : pair_lines(by_text(base.sites), by_text(now.sites))) {
    if (to_double(saturating_sub(site.bytes, old.bytes)) > least)
      lines.push_back({site, old.bytes});
  }
  std::ranges::sort(lines, std::greater(),
                    [](const LargerLine& line) { return line.now.bytes - line.base_bytes; });
  if (lines.size() > kMaxLines) lines.resize(kMaxLines);
  return lines;
}

}  // namespace gprof_lite::analysis::compare
