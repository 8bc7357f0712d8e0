#include "trace/profile/counter_loader.h"

#include <bit>
#include <unordered_map>

#include "trace/counters/nvprof_ids.h"
#include "trace/profile/schema.h"
#include "trace/profile/table_scan.h"

namespace gprof_lite::trace::profile {
namespace {

void load_our_counters(const Catalog& catalog, StringReader& strings, Quota& quota, Contents& out) {
  std::string table;
  const auto resolve = [&](NameId& field, const char* column) {
    field = strings.name(field, table + '.' + column, out.findings);
  };
  table = own_table("COUNTER");
  scan_table<Counter>(catalog, table, out.findings, [&](Counter& row) {
    if (row.id >= Counter::kMaxId) {
      out.findings.damaged(table + ".id is out of range in rows that were left out");
      return;
    }
    resolve(row.name, "name");
    resolve(row.label, "label");
    resolve(row.dimension, "dimension");
    out.counters[row.id] = row;
  });
  table = own_table("COUNTER_VALUE");
  scan_table<CounterValue>(catalog, table, out.findings, [&](CounterValue& row) {
    if (!out.counters.contains(row.counter)) {
      out.findings.damaged(table + ".counter is unknown in rows that were left out");
      return;
    }
    quota.count(row);
    resolve(row.kernel, "kernel");
    const bool has_reason = row.reason != kNoString;
    resolve(row.reason, "reason");
    // Or a missing value would pass for 0.
    if (has_reason && row.reason == kNoName) row.reason = strings.name("the profile is damaged");
    out.counter_values.add(0, row);
  });
  table = own_table("UNCOUNTED");
  scan_table<Uncounted>(catalog, table, out.findings, [&](Uncounted& row) {
    quota.count(row);
    resolve(row.kernel, "kernel");
    resolve(row.detail, "detail");
    out.uncounted.add(0, row);
  });
}

// nvprof's rows have only a correlation id to say whose they are.
class NvprofCounters {
 public:
  NvprofCounters(StringReader& strings, Contents& out) : strings_(strings), out_(out) {}

  void add(const EventRow& row) {
    if (auto value = value_of(CounterKind::event, row.id, row.correlation)) {
      value->value = static_cast<double>(row.value);
      out_.counter_values.add(row.correlation, *value);
    }
  }

  void add(const MetricRow& row) {
    std::optional<CounterValue> value = value_of(CounterKind::metric, row.id, row.correlation);
    if (!value) return;
    const CounterUnit unit = out_.counters.at(value->counter).unit;
    const double number = MetricRow::holds_double(unit) ? std::bit_cast<double>(row.value[0])
                                                        : static_cast<double>(row.value[0]);
    if ((row.flags & MetricRow::kOverflowed) != 0) {
      value->reason = strings_.name(counters::kOverflowed);
    } else if ((row.flags & MetricRow::kInvalid) != 0 || !is_sound_value(number)) {
      value->reason = strings_.name("nvprof could not measure it");
    } else {
      value->value = number;
    }
    out_.counter_values.add(row.correlation, *value);
  }

 private:
  std::optional<CounterValue> value_of(CounterKind kind, std::uint32_t id, CorrelationId launch) {
    if (!std::exchange(has_launches_, true)) {
      out_.kernels.for_each([this](const Kernel& kernel) {
        launches_[kernel.correlation] = {kernel.queue, kernel.correlation, kernel.name, 0,
                                         kernel.time.timed() ? kernel.time.duration() : 0};
      });
    }
    const counters::NvprofCounter* known = counters::nvprof_counter(kind, id);
    const auto found = launches_.find(launch);
    if (known == nullptr || found == launches_.end()) {
      out_.findings.not_shown(known == nullptr ? "it holds counters that nvprof 12.9 does not know"
                                               : "it holds counters that belong to no kernel",
                              1);
      return std::nullopt;
    }
    const auto [entry, is_new] =
        ids_.try_emplace({kind, known->name}, static_cast<std::uint32_t>(ids_.size()));
    if (is_new) {
      out_.counters[entry->second] = {entry->second,
                                      strings_.name(known->name),
                                      known->label.empty() ? kNoName : strings_.name(known->label),
                                      kNoName,
                                      kind,
                                      known->unit};
    }
    CounterValue value = found->second;
    value.counter = entry->second;
    return value;
  }

  StringReader& strings_;
  Contents& out_;
  bool has_launches_ = false;
  std::unordered_map<CorrelationId, CounterValue> launches_;
  std::map<std::pair<CounterKind, std::string_view>, std::uint32_t> ids_;
};

}  // namespace

void load_counters(const Catalog& catalog, StringReader& strings, Quota& quota,
                   Contents& contents) {
  load_our_counters(catalog, strings, quota, contents);
  if (contents.counters.empty()) {
    NvprofCounters theirs(strings, contents);
    const auto add = [&theirs](const auto& row) { theirs.add(row); };
    scan_table<EventRow>(catalog, activity_table("EVENT"), contents.findings, add);
    scan_table<MetricRow>(catalog, activity_table("METRIC"), contents.findings, add);
  }
  contents.counter_values.seal();
  contents.uncounted.seal();
}

}  // namespace gprof_lite::trace::profile
