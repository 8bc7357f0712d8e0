#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "analysis/counters/report.h"
#include "analysis/report.h"

namespace gprof_lite::analysis::counters {

// Folds the counters of one process. It keeps names by their ids, and so is given the way to their
// texts when it reports.
class Statistics {
 public:
  using TextOf = std::function<const std::string&(trace::NameId)>;

  void add(const trace::Counter& counter) { counters_[counter.id] = counter; }
  void add(const trace::CounterValue& value);
  void add(const trace::Uncounted& launches);

  // If any were asked for, gives them to the process and the rows of its kernels, with warnings.
  void fill(ProcessReport& process, const TextOf& text) const;

 private:
  struct Kernel {
    std::size_t order;
    std::map<std::uint32_t, Values> values;
    std::map<std::uint32_t, trace::NameId> reasons;
  };
  struct Gap {
    std::uint64_t launches = 0;
    std::set<trace::NameId> kernels;
    std::set<std::uint32_t> counters;
  };

  [[nodiscard]] Report report(const TextOf& text) const;
  void fill_rows(const Report& report, std::vector<Row>& rows, const TextOf& text) const;
  void fill_warnings(ProcessReport& process, const TextOf& text) const;

  std::map<std::uint32_t, trace::Counter> counters_;
  std::map<std::pair<std::uint32_t, trace::NameId>, Kernel> kernels_;  // by device
  std::map<trace::NameId, Gap> without_value_;                         // by reason
  std::map<std::pair<trace::SkipKind, trace::NameId>, Gap> uncounted_;
};

}  // namespace gprof_lite::analysis::counters
