#include "analysis/counters/counter_section.h"

namespace gprof_lite::analysis::counters {
namespace {

using trace::CounterUnit;

static_assert(static_cast<Unit>(last_of(CounterUnit{})) == Unit::level);

SectionCell measured(const CounterRow& row, double value) {
  return row.values.launches > 0 ? SectionCell{value, static_cast<Unit>(row.info->unit)}
                                 : SectionCell{};
}

template <double Values::* Field>
SectionCell exact(const CounterRow& row) {
  const double value = row.values.*Field;
  SectionCell cell = measured(row, value);
  if (cell.known() && cell.unit != Unit::ratio && cell.unit != Unit::percent && value < 0x1p63) {
    cell.value = static_cast<std::uint64_t>(value);
  }
  return cell;
}

SectionCell average(const CounterRow& row) {
  if (row.values.launches == 0) return {};
  return measured(row, row.values.average(row.info->unit, row.info->from_nvprof));
}

SectionCell total(const CounterRow& row) {
  const bool adds_up = row.info->unit == CounterUnit::count || row.info->unit == CounterUnit::bytes;
  return adds_up ? exact<&Values::sum>(row) : SectionCell{};
}

SectionCell unit_name(const CounterRow& row) {
  const Info& info = *row.info;
  return {info.dimension.empty() ? unit_word(static_cast<Unit>(info.unit)) : info.dimension};
}

SectionCell why_no_value(const CounterRow& row) {
  if (row.values.launches > 0) return {};
  return {row.reason ? std::string_view(*row.reason) : kNotChosen};
}

constexpr Column<CounterRow> kCounterColumns[] = {
    {"name", "Counter", Unit::text,
     [](const CounterRow& row) { return SectionCell{row.info->name}; }, Merge::key},
    {"", "Description", Unit::text,
     [](const CounterRow& row) { return SectionCell{row.info->label}; }},
    {"min", "Min", Unit::varies, exact<&Values::min>},
    {"max", "Max", Unit::varies, exact<&Values::max>},
    {"avg", "Mean", Unit::varies, average},
    {"total", "Total", Unit::varies, total},
    {"launches", "Launches", Unit::count,
     [](const CounterRow& row) { return SectionCell{row.values.launches}; }},
    {"unit", "", Unit::text, unit_name},
    {"reason", "Why no value", Unit::text, why_no_value},
};

SectionInfo info_for(trace::CounterKind kind) {
  const bool events = kind == trace::CounterKind::event;
  return {.key = events ? kEventCounts : kMetrics,
          .title = events ? "Events" : "Metrics",
          .placement = SectionInfo::Placement::kernel_map,
          .replaces_summary = true};
}

}  // namespace

CounterSection::CounterSection(trace::CounterKind kind)
    : SectionOf(info_for(kind), kCounterColumns), kind_(kind) {}

void CounterSection::add_counter(const std::shared_ptr<const Info>& info) {
  if (names_.insert(info->name).second) counters_.push_back(info);
}

std::unique_ptr<Section> CounterSection::of_kernel(std::string_view symbol) const {
  const auto why = why_uncounted_.find(symbol);
  auto section = std::make_unique<CounterSection>(kind_);
  for (const auto& info : counters_) {
    section->add({info, {}, why != why_uncounted_.end() ? why->second : nullptr});
  }
  section->add_kernel(*this, symbol);
  return section;
}

void CounterSection::merge(const Section& other) {
  SectionOf::merge(other);
  const auto& more = dynamic_cast<const CounterSection&>(other);
  for (const auto& info : more.counters_) add_counter(info);
  why_uncounted_.insert(more.why_uncounted_.begin(), more.why_uncounted_.end());
}

}  // namespace gprof_lite::analysis::counters
