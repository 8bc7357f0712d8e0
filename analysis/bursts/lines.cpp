#include "analysis/bursts/lines.h"

#include <utility>

namespace gprof_lite::analysis::bursts {

trace::StackId LineEstimates::stack_of(trace::CorrelationId call) const {
  for (const auto* known : {&stacks_, &earlier_stacks_}) {
    if (const auto found = known->find(call); found != known->end())
      return tree_->find(found->second);
  }
  return trace::kNoStack;
}

stacks::Place LineEstimates::site_of(trace::StackId stack) const {
  const stacks::Tree& tree = *tree_;
  const trace::StackId site = tree[stack].site;
  stacks::Place place = site != trace::kNoStack ? *tree[site].place : tree.place_outside(stack);
  // The calls of one line or function are one row.
  if (place.line != 0 || !place.function.empty()) place.address = 0;
  return place;
}

void LineEstimates::close_sample(const trace::Bursts& bursts, double all) {
  const double weight = weight_of(bursts);
  std::unordered_map<trace::StackId, Line*> line_of_stack;
  for (const Traced& each : std::exchange(sample_, {})) {
    const trace::StackId stack = stack_of(each.call);
    Line*& line = line_of_stack[stack];
    if (line == nullptr) line = &lines_[site_of(stack)];
    line->durations.add(each.duration);
    line->in_sample.add({weight * static_cast<double>(each.duration), weight});
  }
  // A line that has several stacks adds nothing after the first.
  for (const auto& [stack, line] : line_of_stack)
    line->totals.add(std::exchange(line->in_sample, {}), static_cast<double>(bursts.covered), all);
  earlier_stacks_ = std::exchange(stacks_, {});
}

std::vector<WorkRow> LineEstimates::rows(const Sums& covered) const {
  std::vector<WorkRow> rows;
  for (const auto& [place, line] : lines_) {
    WorkRow& row = rows.emplace_back(line.totals.row(covered));
    row.name = place.label().empty() ? "[no stack]" : place.label();
    row.symbol = place.name();
    row.file = place.file;
    row.line = place.line;
    row.source = place.source;
    row.durations = line.durations;
  }
  return rows;
}

}  // namespace gprof_lite::analysis::bursts
