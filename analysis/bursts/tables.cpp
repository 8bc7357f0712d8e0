#include "analysis/bursts/tables.h"

#include <cmath>

namespace gprof_lite::analysis::bursts {
namespace {

SectionCell rounded(std::optional<double> value) {
  return value ? SectionCell{whole(std::round(*value))} : SectionCell{};
}

SectionCell percent_of(std::optional<double> part, double all) {
  return part && all > 0 ? SectionCell{std::min(100 * *part / all, 100.0)} : SectionCell{};
}

template <Estimate WorkRow::* Field>
SectionCell value_cell(const WorkRow& row) {
  return rounded((row.*Field).value);
}

template <Estimate WorkRow::* Field>
SectionCell margin_cell(const WorkRow& row) {
  return rounded((row.*Field).margin);
}

template <unsigned Percent>
SectionCell percentile_cell(const WorkRow& row) {
  return {row.durations.percentile(Percent)};
}

constexpr Column<GpuRow> kGpuColumns[] = {
    {"pid", "Process", Unit::count, &GpuRow::pid, Merge::key},
    {"host", "", Unit::text, &GpuRow::host, Merge::key},
    {"rank", "Rank", Unit::count,
     [](const GpuRow& row) { return row.rank ? rounded(*row.rank) : SectionCell{}; }, Merge::key},
    {"busy_percent", "Busy(%)", Unit::percent,
     [](const GpuRow& row) {
       return percent_of(row.busy.value, static_cast<double>(row.covered));
     }},
    {"busy_margin_percent", "Busy +/-", Unit::percent,
     [](const GpuRow& row) {
       return percent_of(row.busy.margin, static_cast<double>(row.covered));
     }},
    {"bursts", "Bursts", Unit::count, &GpuRow::bursts, Merge::sum},
    {"traced_ns", "Traced", Unit::time, &GpuRow::traced, Merge::sum},
    {"covered_ns", "Covered", Unit::time, &GpuRow::covered, Merge::sum},
};

using WorkColumn = Column<WorkRow>;

SectionCell symbol_cell(const WorkRow& row) { return text_or_null(row.symbol); }
SectionCell share_cell(const WorkRow& row) { return percent_of(row.share.sum, row.all.sum); }
SectionCell share_margin_cell(const WorkRow& row) {
  return percent_of(margin_of(row.share, row.all), row.all.sum);
}
SectionCell traced_cell(const WorkRow& row) { return {row.durations.count()}; }

constexpr WorkColumn kShare{"share_percent", "Time(%)", Unit::percent, share_cell, Merge::none, 7};
constexpr WorkColumn kShareMargin{"share_margin_percent", "(%) +/-",   Unit::percent,
                                  share_margin_cell,      Merge::none, 7};
constexpr WorkColumn kTime{"total_ns",  "Time", Unit::time, value_cell<&WorkRow::time>,
                           Merge::none, 8};
constexpr WorkColumn kTimeMargin{"total_margin_ns",           "Time +/-",  Unit::time,
                                 margin_cell<&WorkRow::time>, Merge::none, 8};
constexpr WorkColumn kCalls{"calls", "Calls", Unit::count, value_cell<&WorkRow::calls>};
constexpr WorkColumn kCallsMargin{"calls_margin", "Calls +/-", Unit::count,
                                  margin_cell<&WorkRow::calls>};
constexpr WorkColumn kTraced{"traced_calls", "Traced", Unit::count, traced_cell, Merge::none, 8};

constexpr WorkColumn kWorkColumns[] = {
    {"name", "Name", Unit::text, &WorkRow::name},
    {"mangled_name", "", Unit::text, symbol_cell},
    kShare,
    kShareMargin,
    kTime,
    kTimeMargin,
    kCalls,
    kCallsMargin,
    {"bytes", "", Unit::bytes, value_cell<&WorkRow::bytes>},
    {"bytes_margin", "", Unit::bytes,
     [](const WorkRow& row) { return rounded(row.bytes.value > 0 ? row.bytes.margin : 0); }},
    kTraced,
    {"avg_ns", "Avg", Unit::time,
     [](const WorkRow& row) { return SectionCell{row.durations.average()}; }, Merge::none, 8},
    {"p50_ns", "", Unit::time, percentile_cell<50>},
    {"p99_ns", "P99", Unit::time, percentile_cell<99>, Merge::none, 8},
};

constexpr WorkColumn kSiteColumns[] = {
    {"name", "Line", Unit::text, &WorkRow::name},
    {"file", "", Unit::text, [](const WorkRow& row) { return text_or_null(row.file); }},
    {"line", "", Unit::count, [](const WorkRow& row) { return count_or_null(row.line); }},
    {"function", "", Unit::text, symbol_cell},
    {"source", "", Unit::text, [](const WorkRow& row) { return text_or_null(row.source); }},
    kShare,
    kShareMargin,
    kTime,
    kTimeMargin,
    kCalls,
    kCallsMargin,
    kTraced,
};

constexpr SectionInfo kGpuInfo{
    .key = kSampledGpus, .title = "Sampled GPU", .replaces_summary = true, .keeps_all_rows = true};
constexpr SectionInfo kWorkInfo{
    .key = kSampledWork,
    .title = "Sampled activity",
    .order_by = "total_ns",
    .note =
        "Estimates, with the margins (+/-) of their 95% intervals. A row that was in fewer "
        "than 5 samples has none.\nTraced, Avg and P99 are of the calls that the bursts caught.",
    .replaces_summary = true,
    .is_named = true};
constexpr SectionInfo kSiteInfo{
    .key = kSampledSites,
    .title = "Sampled call site",
    .order_by = "total_ns",
    .note =
        "Estimates of the kernels, copies and memsets that each line queued. A graph's are "
        "charged to its launch,\nand a backward pass's to the call of backward().",
    .is_named = true};

// In a merge, a share is of the work of all processes, also of those that lack the row.
class WorkTable final : public Section {
 public:
  WorkTable(const SectionInfo& info, std::span<const WorkColumn> columns)
      : Section(info, SectionOf<WorkRow>(info, columns).columns()), work_columns_(columns) {}

  void add(const WorkRow& row) {
    const auto [kept, is_new] = rows_.try_emplace({row.name, row.symbol, row.file}, row);
    if (!is_new) kept->second.merge(row);
  }

  void add_to_all(const Sums& all) {
    all_.merge(all);
    for (auto& [key, row] : rows_) row.all = all_;
  }

  [[nodiscard]] std::unique_ptr<Section> of_kernel(std::string_view /*symbol*/) const override {
    return empty_copy();
  }
  [[nodiscard]] std::unique_ptr<Section> empty_copy() const override {
    return std::make_unique<WorkTable>(info(), work_columns_);
  }
  void merge(const Section& other) override {
    Section::merge(other);
    const auto& table = dynamic_cast<const WorkTable&>(other);
    for (const auto& [key, row] : table.rows_) add(row);
    add_to_all(table.all_);
  }

 private:
  [[nodiscard]] std::vector<SectionRow> rows_as_added() const override {
    std::vector<SectionRow> rows;
    for (const auto& [key, row] : rows_) {
      SectionRow& added = rows.emplace_back(SectionRow{{}, {}, false});
      for (const WorkColumn& column : work_columns_) added.cells.push_back(column.cell(row));
    }
    return rows;
  }

  std::span<const WorkColumn> work_columns_;
  std::map<std::tuple<std::string, std::string, std::string>, WorkRow> rows_;
  Sums all_;
};

std::shared_ptr<Section> table_of(const SectionInfo& info, std::span<const WorkColumn> columns,
                                  const std::vector<WorkRow>& rows, const Sums& all) {
  const auto table = std::make_shared<WorkTable>(info, columns);
  for (const WorkRow& row : rows) table->add(row);
  table->add_to_all(all);
  return table;
}

}  // namespace

// A part that has no margin may be wrong by about its own size.
void Estimate::merge(const Estimate& other) {
  if (margin || other.margin)
    margin = std::hypot(margin.value_or(2 * value), other.margin.value_or(2 * other.value));
  value += other.value;
}

void WorkRow::merge(const WorkRow& other) {
  time.merge(other.time);
  calls.merge(other.calls);
  bytes.merge(other.bytes);
  share.merge(other.share);
  durations.merge(other.durations);
}

void WorkTotals::add(const Work& work, double covered, double all) {
  time.add(work.time, covered);
  calls.add(work.calls, covered);
  bytes.add(work.bytes, covered);
  share.add(work.time, all);
}

WorkRow WorkTotals::row(const Sums& covered) const {
  return {.time = {time, covered},
          .calls = {calls, covered},
          .bytes = {bytes, covered},
          .share = share};
}

std::shared_ptr<SectionOf<GpuRow>> gpu_table() {
  return std::make_shared<SectionOf<GpuRow>>(kGpuInfo, kGpuColumns);
}

std::shared_ptr<Section> work_table(const std::vector<WorkRow>& rows, const Sums& all) {
  return table_of(kWorkInfo, kWorkColumns, rows, all);
}

std::shared_ptr<Section> site_table(const std::vector<WorkRow>& rows, const Sums& all) {
  return table_of(kSiteInfo, kSiteColumns, rows, all);
}

}  // namespace gprof_lite::analysis::bursts
