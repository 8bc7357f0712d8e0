#include "analysis/report.h"

#include <algorithm>
#include <tuple>

#include "analysis/merge/merger.h"

#include "analysis/steps/steps.h"

namespace gprof_lite::analysis {

const steps::Steps* ProcessReport::loop() const {
  return steps && steps->count != 0 ? steps.get() : nullptr;
}

bool ProcessReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete);
}

bool RunReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete) &&
         std::ranges::all_of(processes, &ProcessReport::complete) &&
         (!merged || std::ranges::none_of(merged->warnings, &Warning::makes_incomplete));
}

bool comes_before(const Row& left, const Row& right) {
  const auto order = [](const Row& row) {
    return std::tuple(UINT64_MAX - row.durations.total(), std::string_view(row.name),
                      std::string_view(row.mangled_name), row.durations.count(),
                      row.durations.max());
  };
  return order(left) < order(right);
}

}  // namespace gprof_lite::analysis
