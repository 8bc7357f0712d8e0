#include "reporters/json/counters.h"

#include "analysis/counters/roofline.h"

namespace gprof_lite::reporters::json {
namespace {

using counters::KernelCounters;
using trace::CounterKind;
using trace::CounterUnit;

// In the order of CounterUnit.
constexpr const char* kCounterUnits[] = {"count", "ratio", "percent", "bytes", "bytes_per_second",
                                         "level"};

Json counter_object(const KernelCounters& kernel, std::uint32_t id, const counters::Info& info) {
  const auto found = kernel.values.find(id);
  const counters::Values values = found != kernel.values.end()
                                      ? found->second
                                      : counters::Values{.reason = kernel.why_uncounted};
  const bool any = values.launches > 0;
  const auto number = [&](double value) {
    if (!any) return Json();
    return counters::is_whole(info.unit) && value < 0x1p63 ? Json(static_cast<std::uint64_t>(value))
                                                           : Json(value);
  };
  const bool adds_up = info.unit == CounterUnit::count || info.unit == CounterUnit::bytes;
  return {{"min", number(values.min)},
          {"max", number(values.max)},
          {"avg", any ? Json(values.average(info.unit)) : Json()},
          {"total", adds_up ? number(values.sum) : Json()},
          {"launches", values.launches},
          {"unit", info.dimension.empty() ? kCounterUnits[static_cast<std::size_t>(info.unit)]
                                          : info.dimension},
          {"reason", any ? Json() : Json(values.reason)}};
}

std::string why_no_roofline(const KernelCounters& kernel) {
  for (const auto& [id, values] : kernel.values) {
    if (kernel.infos->at(id).kind == CounterKind::roofline && values.launches == 0) {
      return values.reason;
    }
  }
  return kernel.values.empty() ? kernel.why_uncounted : "its counters were not collected";
}

Json roofline_object(const KernelCounters& kernel) {
  const std::optional<counters::Roofline> known = counters::roofline_of(kernel);
  const counters::Roofline roofline = known.value_or(counters::Roofline{});
  const auto number = [&](std::optional<double> value) {
    return known && value ? Json(*value) : Json();
  };
  return {{"launches", roofline.launches},
          {"flops_per_second", number(roofline.flops_per_second)},
          {"peak_flops_per_second", number(roofline.peak_flops_per_second)},
          {"bytes_per_second", number(roofline.bytes_per_second)},
          {"peak_bytes_per_second", number(roofline.peak_bytes_per_second)},
          {"flops_per_byte", number(roofline.flops_per_byte)},
          {"bound", known ? Json(roofline.bound) : Json()},
          {"percent_of_roof", number(roofline.percent_of_roof)},
          {"reason", known ? Json() : Json(why_no_roofline(kernel))}};
}

}  // namespace

void add_counters(const KernelCounters& kernel, Json& row) {
  for (const auto& [id, info] : *kernel.infos) {
    if (info.kind == CounterKind::roofline) continue;
    row[info.kind == CounterKind::metric ? "metrics" : "event_counts"][info.name] =
        counter_object(kernel, id, info);
  }
  if (counters::has_kind(*kernel.infos, CounterKind::roofline) || counters::roofline_of(kernel)) {
    row["roofline"] = roofline_object(kernel);
  }
}

}  // namespace gprof_lite::reporters::json
