#include "analysis/report.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "analysis/merge/merger.h"
#include "analysis/names.h"

namespace gprof_lite::analysis {

Tables ProcessReport::tables(const std::map<Operation, Tally>& work) const {
  Tables tables;
  // In the order of Operation::Kind.
  const std::array homes = {&tables.kernels, &tables.copies, &tables.copies, &tables.api_calls};
  for (const auto& [operation, tally] : work) {
    homes[static_cast<std::size_t>(operation.kind())]
        ->emplace_back(empty_rows.at(operation))
        .merge(tally);
  }
  for (std::vector<Row>* rows : {&tables.kernels, &tables.copies, &tables.api_calls}) {
    std::ranges::sort(*rows, comes_before);
  }
  return tables;
}

bool ProcessReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete);
}

bool RunReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete) &&
         std::ranges::all_of(processes, &ProcessReport::complete) &&
         (!merged || std::ranges::none_of(merged->warnings, &Warning::makes_incomplete));
}

Row row_of(const nvtx::Range& range) {
  Row row;
  row.name = or_unnamed(range.name);
  row.durations = range.durations;
  return row;
}

bool comes_before(const Row& left, const Row& right) {
  if (left.durations.total() != right.durations.total()) {
    return left.durations.total() > right.durations.total();
  }
  const auto rest = [](const Row& row) {
    return std::tuple(std::string_view(row.name), std::string_view(row.mangled_name),
                      row.durations.count(), row.durations.max());
  };
  return rest(left) < rest(right);
}

}  // namespace gprof_lite::analysis
