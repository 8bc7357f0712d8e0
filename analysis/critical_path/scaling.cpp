#include "analysis/critical_path/scaling.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

namespace gprof_lite::analysis::critical_path {
namespace {

constexpr std::size_t kMaxNamesKept = 4096;
// Without a sample in it, an interval up to this long is the work of the line that makes the call.
constexpr Time kLongestDispatch = 200'000;

auto first_after(const auto& moments, Time time) {
  return std::ranges::upper_bound(moments, time, {}, [](const auto& each) { return each.first; });
}

}  // namespace

class Scaling::Reader final : public trace::EventSink {
 public:
  explicit Reader(Scaling& scaling) : out_(scaling), graph_(scaling.graph_) {
    for (LaneId lane = 0; lane < graph_.lanes.size(); ++lane) {
      const Lane& thread = graph_.lanes[lane];
      if (thread.is_thread && (threads_.empty() || thread.uses_gpu || thread.is_active))
        threads_[thread.id].lane = lane;
    }
  }

  using EventSink::add;
  void add(const trace::Marker& marker) override {
    if (marker.time == 0 || marker.kind == trace::MarkerKind::mark) return;
    if (const auto open = open_.extract(marker.id))
      count(*open.mapped().first, open.mapped().second, -1, marker.time);
    if (marker.kind == trace::MarkerKind::range_end) return;
    const std::string name(marker.text);
    if (out_.range_names_.size() < kMaxNamesKept) out_.range_names_.insert(name);
    if (masks_.size() > kMaxNamesKept) masks_.clear();
    const auto [known, is_new] = masks_.try_emplace(name);
    if (is_new) known->second = out_.match(name);
    if (known->second == 0) return;
    const auto thread = threads_.find(marker.thread);
    out_.note_match(known->second, thread != threads_.end() ? "range" : kRangeWithoutCalls, name,
                    1);
    if (thread == threads_.end()) return;
    open_[marker.id] = {&thread->second, known->second};
    count(thread->second, known->second, 1, marker.time);
  }

  void add(const trace::StackSample& sample) override {
    const auto thread = threads_.find(sample.thread);
    if (thread == threads_.end() || graph_.stacks.size() == 1) return;
    out_.samples_[thread->second.lane].emplace_back(
        graph_.time_of(sample.time), out_.by_stack_[graph_.stacks.find(sample.stack)]);
  }

 private:
  struct Thread {
    LaneId lane = kNone;
    std::array<std::int64_t, Change::kMaxChanges> open{};  // ranges, by change
  };

  void count(Thread& thread, Mask changes, int step, trace::Nanoseconds time) {
    Mask open = 0;
    for (std::size_t change = 0; change < out_.changes_.size(); ++change) {
      if (((changes >> change) & 1U) != 0) thread.open[change] += step;
      if (thread.open[change] > 0) open |= Mask{1} << change;
    }
    out_.ranges_[thread.lane].emplace_back(graph_.time_of(time), open);
  }

  Scaling& out_;
  const Graph& graph_;
  std::map<std::uint32_t, Thread> threads_;
  std::unordered_map<std::uint32_t, std::pair<Thread*, Mask>> open_;  // by id
  std::unordered_map<std::string, Mask> masks_;
};

Scaling::Scaling(const Graph& graph, std::span<const Change> changes, trace::EventSource& events)
    : graph_(graph),
      changes_(changes),
      ranges_(graph.lanes.size()),
      samples_(graph.lanes.size()),
      matches_(changes.size()) {
  match_lines();
  match_labels();
  Reader reader(*this);
  events.replay_only(trace::kEventSet<trace::Marker, trace::StackSample>, reader);
}

// A line includes all that it calls.
void Scaling::match_lines() {
  by_stack_.resize(graph_.stacks.size());
  for (trace::StackId stack = 1; stack < by_stack_.size(); ++stack) {
    const stacks::Place& place = *graph_.stacks[stack].place;
    Mask mask = 0;
    for (std::size_t change = 0; change < changes_.size() && place.line != 0; ++change) {
      if (changes_[change].matches_line(place.file + ':' + std::to_string(place.line)))
        mask |= Mask{1} << change;
    }
    if (mask != 0) note_match(mask, "line", place.label(), 0);
    by_stack_[stack] = mask | by_stack_[graph_.stacks[stack].caller];
  }
}

void Scaling::match_labels() {
  std::vector<std::uint64_t> counts(graph_.names.size());
  for (const Node& node : graph_.nodes) {
    if (const Label& label = graph_.labels[node.label]; !label.is_join()) ++counts[label.name];
  }
  std::vector<Mask> by_name;
  for (const OperationName& name : graph_.names) {
    Mask mask = match(name.text);
    for (std::size_t change = 0; change < changes_.size(); ++change)
      mask |= Mask{name.symbol == changes_[change].pattern()} << change;
    note_match(mask, kind_word(name.kind), name.text, counts[by_name.size()]);
    by_name.push_back(mask);
  }
  for (const Label& label : graph_.labels)
    by_label_.push_back(label.is_join() ? 0 : by_name[label.name] | by_stack_[label.stack]);
}

void Scaling::note_match(Mask mask, std::string_view kind, const std::string& name,
                         std::uint64_t count) {
  for (; mask != 0; mask &= mask - 1) {
    Matches& matches = matches_[static_cast<std::size_t>(std::countr_zero(mask))];
    const bool has_room = matches.size() < kMaxNamesKept || matches.contains({kind, name});
    matches[{kind, has_room ? name : "others"}] += count;
  }
}

Scaling::Mask Scaling::match(std::string_view name) const {
  Mask mask = 0;
  for (std::size_t change = 0; change < changes_.size(); ++change)
    mask |= Mask{changes_[change].matches(name)} << change;
  return mask;
}

double Scaling::factor_of(Mask mask) const {
  double factor = 1;
  for (; mask != 0; mask &= mask - 1)
    factor *= changes_[static_cast<std::size_t>(std::countr_zero(mask))].factor();
  return std::min(factor, 1e6);
}

// A range also covers the threads that its own waits for, such as PyTorch's for the backward pass.
Scaling::Mask Scaling::ranges_at(LaneId thread, Time time, Time& until) const {
  Mask mask = 0;
  for (const LaneId lane : {thread, graph_.lanes[thread].partner}) {
    if (lane == kNone) continue;
    const auto next = first_after(ranges_[lane], time);
    if (next != ranges_[lane].end()) until = std::min(until, next->first);
    if (next != ranges_[lane].begin()) mask |= std::prev(next)->second;
  }
  return mask;
}

double Scaling::factor(NodeId node) const {
  const NodeId call = graph_.label(node).is_call() ? node : graph_.nodes[node].cause;
  Time until = 0;
  const Mask ranges =
      call != kNone ? ranges_at(graph_.label(call).lane, graph_.nodes[call].start, until) : 0;
  return factor_of(ranges | by_label_[graph_.nodes[node].label]);
}

Time Scaling::with_ranges(LaneId thread, Time from, Time to, Mask lines) const {
  Time total = 0;
  while (from < to) {
    Time until = to;
    const double factor = factor_of(lines | ranges_at(thread, from, until));
    total += (until - std::exchange(from, until)) * factor;
  }
  return total;
}

// Each sample stands for the part of the interval that is nearest to it.
Time Scaling::own_code(LaneId thread, Time from, Time to, NodeId next) const {
  const std::span samples(first_after(samples_[thread], from), first_after(samples_[thread], to));
  if (samples.empty() || to - from <= kLongestDispatch) {
    const bool is_dispatch = next != kNone && to - from <= kLongestDispatch;
    return with_ranges(thread, from, to, is_dispatch ? by_stack_[graph_.label(next).stack] : 0);
  }
  Time total = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const Time until =
        index + 1 < samples.size() ? (samples[index].first + samples[index + 1].first) / 2 : to;
    total += with_ranges(thread, std::exchange(from, until), until, samples[index].second);
  }
  return total;
}

}  // namespace gprof_lite::analysis::critical_path
