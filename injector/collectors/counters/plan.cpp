#include "injector/collectors/counters/plan.h"

#include <algorithm>
#include <cmath>

#include "base/spelling.h"
#include "trace/counters/formula.h"
#include "trace/counters/table.h"

namespace gprof_lite::injector::counters {
namespace {

using trace::CounterUnit;
using trace::counters::Outcome;

// It is always the first, and is the kernel's time: CUPTI's record of a replayed kernel has none.
constexpr const char* kDuration = "gpu__time_duration.sum";
// SASS counters need code to be added to the kernel. Where that fails, as with CUPTI 13.5 on driver
// 580, they are all 0 and there is no error. This one is never 0 otherwise.
constexpr const char* kSassWitness = "smsp__sass_inst_executed.sum";

bool needs_patching(const std::vector<std::string>& inputs) {
  return std::ranges::any_of(
      inputs, [](const std::string& name) { return name.find("_sass_") != name.npos; });
}

CounterUnit native_unit(std::string_view name, std::string_view dimension) {
  if (dimension == "percent") return CounterUnit::percent;
  if (dimension == "byte/second") return CounterUnit::bytes_per_second;
  const bool whole = name.ends_with(".sum") || name.ends_with(".min") || name.ends_with(".max");
  if (!whole) return CounterUnit::ratio;
  return dimension == "byte" ? CounterUnit::bytes : CounterUnit::count;
}

// CUPTI's descriptions can be several times as wide as the table.
std::string shortened(const std::string& description) {
  constexpr std::size_t kMaxWidth = 60;
  if (description.size() <= kMaxWidth) return description;
  return description.substr(0, std::min(description.rfind(' ', kMaxWidth), kMaxWidth)) + "...";
}

std::string why_unknown(const Chip& chip, const std::string& name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  const std::string base = name.substr(0, dot);
  const std::vector<std::string> names = chip.names();
  if (std::ranges::count(names, base) > 0) {
    return "its name needs a valid suffix, such as .sum or .pct";
  }
  NearestName nearest(base);
  for (const std::string& known : names) nearest.consider(known);
  if (nearest.best().empty()) return "this GPU has no counter of that name";
  return "this GPU has no counter of that name. Did you mean " + std::string(nearest.best()) +
         name.substr(dot) + '?';
}

void append_missing(const std::vector<std::string>& more, std::vector<std::string>& names) {
  for (const std::string& name : more) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
}

}  // namespace

Description describe(std::uint32_t id, const trace::counters::Wanted& wanted) {
  const trace::counters::Spec* spec = trace::counters::find_supported(wanted.kind, wanted.name);
  if (spec == nullptr) return {id, wanted};
  return {id, wanted, spec->unit, std::string(spec->label)};
}

Plan::Plan(const Chip& chip, const std::vector<Description>& counters) {
  for (const Description& counter : counters) entries_.push_back(entry_for(chip, counter));
  make_schedule(chip);
  if (std::ranges::none_of(entries_, &std::string::empty, &Entry::reason)) {
    throw CounterError(counters.front().wanted.name + ": " + entries_.front().reason,
                       trace::SkipKind::nothing_to_count);
  }
  for (const std::string& name : schedule_.names) indices_.emplace(name, indices_.size());
}

Plan::Entry Plan::entry_for(const Chip& chip, Description counter) {
  const std::string name = counter.wanted.name;
  Entry entry{counter.id, counter.unit};
  if (const auto* spec = trace::counters::find_supported(counter.wanted.kind, name)) {
    entry.formula = spec->formula;
    const Outcome trial = trace::counters::evaluate(entry.formula, [&](std::string_view input) {
      if (!chip.properties(std::string(input))) return std::optional<double>();
      entry.inputs.emplace_back(input);
      return std::optional(1.0);
    });
    if (trial.state == Outcome::State::not_on_chip) entry.reason = trace::counters::kNotOnChip;
  } else if (!trace::counters::is_modern(name)) {
    entry.reason = "today's GPUs have no counter that gives it";
  } else if (const auto known = chip.properties(name); known && name.find('.') != name.npos) {
    entry = {counter.id, native_unit(name, known->dimension), name, {name}};
    counter.unit = entry.unit;
    counter.label = shortened(known->description);
    const bool unit_has_dimension =
        entry.unit != CounterUnit::count && entry.unit != CounterUnit::ratio;
    if (!unit_has_dimension) counter.dimension = known->dimension;
    native_counters_.push_back(std::move(counter));
  } else {
    entry.reason = why_unknown(chip, name);
  }
  if (needs_patching(entry.inputs) && chip.properties(kSassWitness))
    append_missing({kSassWitness}, entry.inputs);
  return entry;
}

void Plan::make_schedule(const Chip& chip) {
  std::vector<std::string> names{kDuration};
  for (const Entry& entry : entries_) {
    if (entry.reason.empty()) append_missing(entry.inputs, names);
  }
  if (std::optional<Schedule> whole = chip.schedule(names)) {
    schedule_ = std::move(*whole);
    return;
  }
  schedule_.names = {kDuration};
  for (Entry& entry : entries_) {
    if (!entry.reason.empty()) continue;
    names = schedule_.names;
    append_missing(entry.inputs, names);
    if (!schedule_.image.empty() && names == schedule_.names) continue;
    if (std::optional<Schedule> longer = chip.schedule(names)) {
      schedule_ = std::move(*longer);
    } else {
      entry.reason = chip.schedule(entry.inputs)
                         ? "CUPTI cannot count it with the counters before it. Ask for it alone"
                         : "it is not available on this machine, as when a link is not connected";
    }
  }
}

trace::Nanoseconds Plan::duration(std::span<const double> values) {
  constexpr double kMaxDuration = 1e18;
  const double time = values.front();
  return time > 0 && time < kMaxDuration ? static_cast<trace::Nanoseconds>(std::llround(time)) : 0;
}

std::vector<Reading> Plan::readings(std::span<const double> values) const {
  const trace::counters::Lookup lookup = [&](std::string_view name) {
    const auto index = indices_.find(name);
    return index != indices_.end() ? std::optional(values[index->second]) : std::nullopt;
  };
  std::vector<Reading> readings;
  for (const Entry& entry : entries_) {
    Reading& reading = readings.emplace_back(Reading{entry.counter, 0, entry.reason});
    if (!entry.reason.empty()) continue;
    const Outcome outcome = trace::counters::evaluate(entry.formula, lookup);
    const double value = trace::counters::in_unit(outcome.number, entry.unit);
    if (needs_patching(entry.inputs) && lookup(kSassWitness) == 0.0) {
      reading.reason = trace::counters::kNotPatched;
    } else if (outcome.state == Outcome::State::no_ratio) {
      reading.reason = trace::counters::kNoRatio;
    } else if (outcome.state != Outcome::State::number || !trace::is_valid_value(value)) {
      reading.reason = "the GPU gave no value, as when the hardware unit is absent or disabled";
    } else {
      reading.value = value;
    }
  }
  return readings;
}

}  // namespace gprof_lite::injector::counters
