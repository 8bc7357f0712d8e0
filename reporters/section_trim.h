#pragma once

#include <map>

#include "reporters/print.h"

namespace gprof_lite::reporters {

// Applies --top, --sort and --filter to sections. Rows about kernels follow the summary's choice
// among the kernels that have such rows. Other rows of a table match by any of their texts. Series
// and trees stay whole, since a part of one would mislead.
class SectionTrim {
 public:
  // `kernels` are the summary's, in its order.
  SectionTrim(const std::vector<const Section*>& sections, const std::vector<const Row*>& kernels,
              bool in_summary_order, const Style& style);

  std::vector<SectionRow> shown_rows(const Section& section);
  // So far. A kernel counts once on each device.
  [[nodiscard]] std::size_t left_out() const { return left_out_kernels_.size() + left_out_rows_; }

 private:
  const Style& style_;
  bool is_ranked_;
  std::map<std::string_view, std::size_t> places_;  // of the kernels that are shown, by symbol
  std::set<std::pair<std::optional<std::uint32_t>, std::string_view>> left_out_kernels_;
  std::size_t left_out_rows_ = 0;
};

}  // namespace gprof_lite::reporters
