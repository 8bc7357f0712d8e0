#include "analysis/counters/roofline.h"

#include <algorithm>

#include "trace/counters/table.h"

namespace gprof_lite::analysis::counters {
namespace {

using trace::counters::RooflinePart;

struct Use {
  double per_second = 0;
  double percent = 0;  // of the peak
};

// The roofline's own counter if there is one, else the metric of that name.
const Values* values_named(const KernelCounters& kernel, std::string_view name) {
  const Values* found = nullptr;
  for (const auto& [id, values] : kernel.values) {
    const Info& info = kernel.infos->at(id);
    if (info.name != name || values.time == 0) continue;
    if (found == nullptr || info.kind == trace::CounterKind::roofline) found = &values;
  }
  return found;
}

std::optional<Use> use_of(const KernelCounters& kernel, const RooflinePart& part) {
  const Values* amount = values_named(kernel, part.amount);
  const Values* efficiency = values_named(kernel, part.efficiency);
  if (amount == nullptr || efficiency == nullptr) return std::nullopt;
  const Use use{amount->sum * 1e9 / amount->time, efficiency->integral / efficiency->time};
  // Integer work keeps the tensor cores busy with no FLOPs.
  constexpr double kMaterial = 5;
  return use.percent >= kMaterial || (use.per_second > 0 && !part.has_noise) ? use : Use{};
}

std::string_view bound_of(const Use& arithmetic, const Use& memory) {
  constexpr double kMinPercent = 10;
  if (std::max(arithmetic.percent, memory.percent) < kMinPercent) return "neither";
  return arithmetic.percent > memory.percent ? "compute" : "memory";
}

std::optional<double> peak_of(const Use& use) {
  return use.per_second > 0 && use.percent > 0 ? std::optional(use.per_second * 100 / use.percent)
                                               : std::nullopt;
}

}  // namespace

std::optional<Roofline> roofline_of(const KernelCounters& kernel) {
  const std::optional<Use> memory = use_of(kernel, trace::counters::kRooflineMemory);
  if (!memory) return std::nullopt;
  // Each kind of arithmetic has units of its own, and the busiest sets the pace.
  Use arithmetic;
  for (const RooflinePart& part : trace::counters::kRooflineArithmetic) {
    const std::optional<Use> use = use_of(kernel, part);
    if (!use && !part.optional) return std::nullopt;
    arithmetic.per_second += use.value_or(Use{}).per_second;
    arithmetic.percent = std::max(arithmetic.percent, use.value_or(Use{}).percent);
  }
  Roofline roofline{
      .launches = values_named(kernel, trace::counters::kRooflineMemory.amount)->launches,
      .flops_per_second = arithmetic.per_second,
      .bytes_per_second = memory->per_second,
      .peak_flops_per_second = peak_of(arithmetic),
      .peak_bytes_per_second = peak_of(*memory),
      .bound = bound_of(arithmetic, *memory),
      .percent_of_roof = std::max(arithmetic.percent, memory->percent)};
  if (memory->per_second > 0) roofline.flops_per_byte = arithmetic.per_second / memory->per_second;
  return roofline;
}

}  // namespace gprof_lite::analysis::counters
