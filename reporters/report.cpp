#include "reporters/report.h"

#include <algorithm>

namespace gprof_lite::reporters {

bool ProcessReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete);
}

bool RunReport::complete() const {
  return std::ranges::none_of(warnings, &Warning::makes_incomplete) &&
         std::ranges::all_of(processes, &ProcessReport::complete);
}

bool comes_before(const Row& left, const Row& right) {
  if (left.durations.total() != right.durations.total()) {
    return left.durations.total() > right.durations.total();
  }
  return left.name < right.name;
}

}  // namespace gprof_lite::reporters
