#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/bursts/tables.h"
#include "analysis/stacks/tree.h"
#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::bursts {

// Estimates the GPU work of each call site, if the bursts took stacks.
class LineEstimates {
 public:
  explicit LineEstimates(std::shared_ptr<const stacks::Tree> tree) : tree_(std::move(tree)) {}

  [[nodiscard]] bool has_stacks() const { return tree_->size() > 1; }
  void add_call(const trace::BurstCall& call) { stacks_[call.correlation] = call.stack; }
  void add_work(const auto& work) {
    if (has_stacks() && work.time.timed())
      sample_.push_back({work.correlation, work.time.duration()});
  }
  // `all` is the sample's whole GPU time, scaled up.
  void close_sample(const trace::Bursts& bursts, double all);

  [[nodiscard]] std::vector<WorkRow> rows(const Sums& covered) const;

 private:
  struct Traced {
    trace::CorrelationId call;
    trace::Nanoseconds duration;
  };
  struct Line {
    WorkTotals totals;
    Durations durations;
    Work in_sample;
  };

  [[nodiscard]] trace::StackId stack_of(trace::CorrelationId call) const;
  [[nodiscard]] stacks::Place site_of(trace::StackId stack) const;

  std::shared_ptr<const stacks::Tree> tree_;
  std::vector<Traced> sample_;
  // A call can arrive before the sample that precedes its own has been closed.
  std::unordered_map<trace::CorrelationId, trace::StackId> stacks_;
  std::unordered_map<trace::CorrelationId, trace::StackId> earlier_stacks_;
  std::map<stacks::Place, Line> lines_;
};

}  // namespace gprof_lite::analysis::bursts
