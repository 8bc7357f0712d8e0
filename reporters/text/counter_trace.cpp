#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/names.h"
#include "reporters/text/blocks.h"
#include "reporters/text/counter_cell.h"
#include "trace/counters/nvprof_ids.h"

namespace gprof_lite::reporters::text {
namespace {

struct CounterColumn {
  std::uint32_t id;
  std::string name;
  trace::CounterKind kind;
  Unit unit;
  double largest = 0;

  [[nodiscard]] std::size_t width() const { return std::clamp<std::size_t>(name.size(), 10, 200); }
};

// The first replay, which finds the columns.
class CounterColumns final : public NameTable {
 public:
  using NameTable::add;
  void add(const trace::Counter& counter) override {
    columns_[counter.id] = {counter.id, text(counter.name), counter.kind,
                            static_cast<Unit>(counter.unit)};
  }
  void add(const trace::CounterValue& value) override {
    const auto column = columns_.find(value.counter);
    if (column == columns_.end() || value.reason != trace::kNoName) return;
    column->second.largest = std::max(column->second.largest, value.value);
  }

  // Events come before metrics.
  [[nodiscard]] std::vector<CounterColumn> in_order() const {
    std::vector<CounterColumn> ordered;
    for (const auto kind : {trace::CounterKind::event, trace::CounterKind::metric}) {
      for (const auto& [id, column] : columns_) {
        if (column.kind == kind) ordered.push_back(column);
      }
    }
    return ordered;
  }

 private:
  std::map<std::uint32_t, CounterColumn> columns_;
};

class LaunchPrinter final : public NameTable {
 public:
  LaunchPrinter(std::vector<CounterColumn> counters, const ObjectNames& names, const Style& style,
                BufferedOutput& out)
      : names_(names),
        style_(style),
        out_(out),
        counters_(std::move(counters)),
        table_(layout(), style) {
    for (const CounterColumn& counter : counters_) indexes_.emplace(counter.id, indexes_.size());
    table_.append_titles(out_.lines());
    if (!counters_.empty() && counters_.back().kind == trace::CounterKind::metric) print_units();
  }

  using NameTable::add;
  void add(const trace::CounterValue& value) override {
    const auto index = indexes_.find(value.counter);
    if (index == indexes_.end()) return;
    if (launch_ && launch_->correlation != value.correlation) end_launch();
    launch_ = value;
    values_.insert_or_assign(index->second, value);
  }

  void end_launch() {
    if (!launch_) return;
    const std::string name = kernel_name(text(launch_->kernel), style_.demangle);
    if (style_.trim.matches(name)) print_row(*launch_, name);
    launch_.reset();
    values_.clear();
  }

 private:
  static constexpr std::size_t kLeading = 5;

  [[nodiscard]] std::vector<Column> layout() const {
    using enum Content;
    const auto fitting = [](std::size_t longest) {
      return std::clamp<std::size_t>(longest, 8, 200);
    };
    std::vector<Column> columns{{"Device", label, 15},
                                {"Context", label, fitting(names_.longest_context())},
                                {"Stream", label, fitting(names_.longest_stream())},
                                {"Kernel", label, 20},
                                {"Correlation_ID", count, 0, style_.csv}};
    for (const CounterColumn& counter : counters_) {
      columns.push_back({counter.name, words, counter.width()});
    }
    return columns;
  }

  void print_units() {
    std::vector<Cell> units(kLeading, Formatted{""});
    for (const CounterColumn& counter : counters_) {
      units.emplace_back(Formatted{counter_suffix(counter.largest, counter.unit)});
    }
    std::string line;
    table_.append_row(line, units);
    out_ += line.substr(0, line.find_last_not_of(" \n") + 1) + '\n';
  }

  void print_row(const trace::CounterValue& launch, const std::string& name) {
    const std::string device = names_.device(launch.queue.device);
    const std::string context = names_.context(launch.queue.device, launch.queue.context);
    const std::string stream = names_.stream(launch.queue);
    std::vector<Cell> cells{device, context, stream, name, std::uint64_t{launch.correlation}};
    cells.resize(kLeading + counters_.size());
    std::vector<std::string> texts(counters_.size());
    for (const auto& [index, value] : values_) {
      const CounterColumn& counter = counters_[index];
      if (value.reason != trace::kNoName) {
        const bool overflowed = text(value.reason) == trace::counters::kOverflowed;
        cells[kLeading + index] = overflowed ? "<OVERFLOW>" : "<INVALID>";
      } else {
        texts[index] =
            counter_digits(value.value, counter.largest, counter.unit, counter.width(), style_.csv);
        cells[kLeading + index] = counter_cell(texts[index], counter.unit);
      }
    }
    table_.append_row(out_.lines(), cells);
  }

  const ObjectNames& names_;
  const Style& style_;
  BufferedOutput& out_;
  std::vector<CounterColumn> counters_;
  std::unordered_map<std::uint32_t, std::size_t> indexes_;  // into counters_, by id
  Table table_;
  std::optional<trace::CounterValue> launch_;
  std::map<std::size_t, trace::CounterValue> values_;  // of that launch, by index
};

}  // namespace

void print_counter_trace(trace::EventSource& events, const ObjectNames& objects, const Style& style,
                         BufferedOutput& out) {
  CounterColumns columns;
  events.replay(columns);
  LaunchPrinter printer(columns.in_order(), objects, style, out);
  events.replay(printer);
  printer.end_launch();
}

}  // namespace gprof_lite::reporters::text
