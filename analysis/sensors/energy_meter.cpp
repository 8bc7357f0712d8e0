#include "analysis/sensors/energy_meter.h"

#include <utility>

#include "analysis/summary/durations.h"

namespace gprof_lite::analysis::sensors {
namespace {

// The sensors update only every 20 to 100 ms, so each run of readings may be off by that much.
constexpr trace::Nanoseconds kMinMeanRun = 1'000'000'000;
// The reading for a window's end comes just after it, so an interval need not lie wholly inside.
constexpr double kMinShareInWindows = 0.5;

double to_seconds(trace::Nanoseconds time) { return static_cast<double>(time) / 1e9; }

}  // namespace

std::optional<double> Consumption::watts() const {
  if (!joules) return std::nullopt;
  return *joules / to_seconds(time);
}

void EnergyMeter::Integral::add(const Reading& next, bool is_power) {
  const std::optional<Reading> previous = std::exchange(last, next);
  if (!previous || next.time <= previous->time) return;
  const trace::Nanoseconds inside = saturating_sub(next.in_windows, previous->in_windows);
  const double seconds = to_seconds(next.time - previous->time);
  const double share = to_seconds(inside) / seconds;
  const double used =
      is_power ? (previous->value + next.value) / 2 * seconds : next.value - previous->value;
  const bool was_in_run = std::exchange(is_in_run, share >= kMinShareInWindows && used >= 0);
  if (!is_in_run) return;
  if (!was_in_run) ++runs;
  joules += used * share;
  time = saturating_add(time, inside);
}

trace::Nanoseconds EnergyMeter::time_in_windows(trace::Nanoseconds now) const {
  return saturating_add(in_closed_windows_, saturating_sub(now, opened_at_.value_or(now)));
}

void EnergyMeter::add(const trace::Window& window) {
  in_closed_windows_ = time_in_windows(window.time);
  opened_at_.reset();
  if (window.open != 0) opened_at_ = window.time;
}

void EnergyMeter::add(const trace::Energy& reading) {
  const double joules = static_cast<double>(reading.millijoules) / 1000;
  gpus_[reading.device].counter.add({reading.time, time_in_windows(reading.time), joules}, false);
}

void EnergyMeter::add(const trace::Environment& reading) {
  if (reading.kind != trace::EnvironmentKind::power) return;
  const double watts = reading.data[0] / 1000.0;
  gpus_[reading.device].power.add({reading.time, time_in_windows(reading.time), watts}, true);
}

std::map<std::uint32_t, Consumption> EnergyMeter::totals() const {
  std::map<std::uint32_t, Consumption> totals;
  for (const auto& [device, gpu] : gpus_) {
    // A counter that never moves is as good as none.
    const bool is_estimate = gpu.counter.joules == 0 && gpu.power.last;
    const Integral& used = is_estimate ? gpu.power : gpu.counter;
    Consumption& total = totals[device] = {.time = used.time, .is_estimate = is_estimate};
    if (used.joules > 0 && used.time / used.runs >= kMinMeanRun) total.joules = used.joules;
    if (uuids_.contains(device)) total.uuid = uuids_.at(device);
  }
  return totals;
}

}  // namespace gprof_lite::analysis::sensors
