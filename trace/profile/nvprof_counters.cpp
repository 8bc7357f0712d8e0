#include "trace/profile/nvprof_counters.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "trace/counters/nvprof_ids.h"
#include "trace/profile/schema.h"
#include "trace/profile/table_scan.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::uint32_t kMaxInstance = 1023;

// The value is a double or an integer, depending on the metric's unit.
struct MetricRow {
  static constexpr std::uint32_t kOverflowed = 1;
  static constexpr std::uint32_t kInvalid = 2;

  std::uint32_t id;
  std::array<std::uint64_t, 1> value;
  CorrelationId correlation;
  std::uint32_t flags;

  static bool holds_double(CounterUnit unit) {
    return unit == CounterUnit::ratio || unit == CounterUnit::percent;
  }
  void fields(auto&& visit) {
    visit("id", id, as::kValue);
    visit("value", value, as::kValue);
    visit("correlationId", correlation, as::kValue);
    visit("flags", flags, as::kOptional);
  }
};

struct EventRow {
  std::uint32_t id;
  std::uint64_t value;
  CorrelationId correlation;

  void fields(auto&& visit) {
    visit("id", id, as::kValue);
    visit("value", value, as::kValue);
    visit("correlationId", correlation, as::kValue);
  }
};

// With --aggregate-mode off, a row is for one of the GPU's units.
template <class Row>
struct InstanceRow : Row {
  std::uint32_t instance;

  void fields(auto&& visit) {
    Row::fields(visit);
    visit("instance", instance, as::at_most(kMaxInstance));
  }
};
using Instance = std::optional<std::uint32_t>;

// nvprof's rows identify their launch only by its correlation id.
class NvprofCounters {
 public:
  NvprofCounters(StringReader& strings, Contents& out) : strings_(strings), out_(out) {}

  template <class Row>
  void add(const InstanceRow<Row>& row) {
    add(row, row.instance);
  }

  void add(const EventRow& row, Instance instance = {}) {
    if (auto value = value_of(CounterKind::event, row.id, instance, row.correlation)) {
      value->value = static_cast<double>(row.value);
      out_.add<CounterValue>(row.correlation, *value);
    }
  }

  void add(const MetricRow& row, Instance instance = {}) {
    auto value = value_of(CounterKind::metric, row.id, instance, row.correlation);
    if (!value) return;
    const CounterUnit unit = units_[value->counter];
    const double number = MetricRow::holds_double(unit) ? std::bit_cast<double>(row.value[0])
                                                        : static_cast<double>(row.value[0]);
    if ((row.flags & MetricRow::kOverflowed) != 0) {
      value->reason = strings_.name(counters::kOverflowed);
    } else if ((row.flags & MetricRow::kInvalid) != 0 || !is_valid_value(number)) {
      value->reason = strings_.name("nvprof could not measure it");
    } else {
      value->value = number;
    }
    out_.add<CounterValue>(row.correlation, *value);
  }

 private:
  std::optional<CounterValue> value_of(CounterKind kind, std::uint32_t id, Instance instance,
                                       CorrelationId launch) {
    if (!std::exchange(has_launches_, true)) {
      for (SortedRuns::Cursor kernels(out_.rows<DetailedKernel>()); !kernels.done();) {
        DetailedKernel kernel;
        kernels.take(&kernel);
        // Kernels that it launches come later, with the same id.
        launches_.insert({kernel.correlation,
                          {kernel.queue, kernel.correlation, kernel.name, 0,
                           kernel.time.timed() ? kernel.time.duration() : 0}});
      }
    }
    const counters::NvprofCounter* known = counters::nvprof_counter(kind, id);
    const auto found = launches_.find(launch);
    if (known == nullptr || found == launches_.end()) {
      out_.findings.not_shown(known == nullptr ? "it holds counters that nvprof 12.9 does not know"
                                               : "it holds counters that belong to no kernel",
                              1);
      return std::nullopt;
    }
    if (ids_.size() == Counter::kMaxId && !ids_.contains({kind, known->name, instance})) {
      out_.findings.not_shown("it holds too many counters for single units of the GPU", 1);
      return std::nullopt;
    }
    const auto [entry, is_new] =
        ids_.try_emplace({kind, known->name, instance}, static_cast<std::uint32_t>(ids_.size()));
    if (is_new) {
      const std::string unit = instance ? " (" + std::to_string(*instance) + ')' : "";
      const NameId name = strings_.name(std::string(known->name) + unit);
      const NameId label = known->label.empty() ? kNoName : strings_.name(known->label);
      out_.add<Counter>(0, {entry->second, name, label, kNoName, kind, known->unit});
      units_.push_back(known->unit);
    }
    CounterValue value = found->second;
    value.counter = entry->second;
    return value;
  }

  StringReader& strings_;
  Contents& out_;
  std::vector<CounterUnit> units_;  // by Counter::id
  bool has_launches_ = false;
  std::unordered_map<CorrelationId, CounterValue> launches_;
  std::map<std::tuple<CounterKind, std::string_view, Instance>, std::uint32_t> ids_;
};

}  // namespace

void load_nvprof_counters(const DatabaseSchema& schema, StringReader& strings, Contents& contents) {
  NvprofCounters counters(strings, contents);
  const auto add = [&counters](const auto& row) { counters.add(row); };
  scan_table<EventRow>(schema, activity_table("EVENT"), contents.findings, add);
  scan_table<MetricRow>(schema, activity_table("METRIC"), contents.findings, add);
  scan_table<InstanceRow<EventRow>>(schema, activity_table("EVENT_INSTANCE"), contents.findings,
                                    add);
  scan_table<InstanceRow<MetricRow>>(schema, activity_table("METRIC_INSTANCE"), contents.findings,
                                     add);
}

NvprofCounterWriter::NvprofCounterWriter(DatabaseBuilder& database)
    : metrics_(database, activity_table("METRIC"), columns_of<MetricRow>()),
      events_(database, activity_table("EVENT"), columns_of<EventRow>()) {}

void NvprofCounterWriter::note_name(NameId id, std::string_view text) {
  for (const CounterKind kind : {CounterKind::metric, CounterKind::event}) {
    if (const auto number = counters::nvprof_id(kind, text)) nvprof_ids_[{kind, id}] = *number;
  }
}

void NvprofCounterWriter::add(const CounterValue& value) {
  const auto known = known_.find(value.counter);
  if (known == known_.end()) return;
  const Counter& counter = known->second;
  const auto id = nvprof_ids_.find({counter.kind, counter.name});
  if (id == nvprof_ids_.end()) return;
  const auto integer = static_cast<std::uint64_t>(std::min(value.value, 0x1p63));
  if (counter.kind == CounterKind::metric) {
    const bool is_double = MetricRow::holds_double(counter.unit);
    metrics_.add(MetricRow{id->second,
                           {is_double ? std::bit_cast<std::uint64_t>(value.value) : integer},
                           value.correlation,
                           value.reason != kNoName ? MetricRow::kInvalid : 0});
  } else if (value.reason == kNoName) {
    events_.add(EventRow{id->second, integer, value.correlation});
  }
}

}  // namespace gprof_lite::trace::profile
