#include "analysis/advice/breakdown.h"

#include <algorithm>
#include <utility>

#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr Nanoseconds kSlowFirstCall = 2'000'000;
constexpr std::size_t kMaxUntimed = 1 << 18;
constexpr std::uint8_t kAsynchronousCopy = 1;  // in a copy's flags

// The busiest GPU's share of all the work: 1 for one GPU, a quarter for four that do the same.
double busiest_share(const ProcessReport& process) {
  double busiest = 0;
  double total = 0;
  for (const auto& [id, device] : process.per_device) {
    double time = 0;
    for (const auto& [operation, tally] : device.work) {
      time += static_cast<double>(tally.durations.total());
    }
    busiest = std::max(busiest, time);
    total += time;
  }
  return total > 0 ? busiest / total : 1;
}

bool is_slow_launch(const Row& calls) {
  return calls.durations.max() >= kSlowFirstCall && activity_of(calls.name) == Activity::launching;
}

}  // namespace

BreakdownBuilder::BreakdownBuilder(const ProcessReport& process, const AdviceRules& rules,
                                   stacks::Tree* tree, bool keeps_cuts)
    : process_(process),
      rules_(rules),
      keeps_cuts_(keeps_cuts),
      wall_share_(busiest_share(process)),
      start_up_(process),
      tree_(tree),
      steps_(process.loop()),
      framework_(process.steps ? process.steps->framework : steps::Framework::none) {
  breakdown_.claims.resize(rules.size());
  if (tree != nullptr) origins_ = std::make_unique<attribution::Origins>(*tree, *this);
  if (std::ranges::any_of(process.api_calls, is_slow_launch))
    launches_ = attribution::LaunchIndex::of(*process.events);
}

void BreakdownBuilder::add(const trace::Device& device) {
  if (const std::optional<DeviceLimits> limits = DeviceLimits::of(device))
    device_limits_.emplace(device.id, *limits);
}

void BreakdownBuilder::add(const trace::Window& window) {
  if (window.open != 0 && windows_++ == 0) {
    now_ = std::max(now_, window.time);
    start_up_.on_first_window(window);
  }
  if (windows_ > 1 || window.open == 0) begun_ = true;
  advance(window.time);
  window_open_ = window.open != 0;
  // What happened between two windows is unknown, so no gap spans them.
  (before_ ? breakdown_.idle_after_work : breakdown_.idle_before_work) += gap_.length;
  gap_ = {};
  gap_stacks_.close(trace::kNoStack, queueing_thread_, false);
  before_.reset();
}

void BreakdownBuilder::add(const trace::DetailedKernel& kernel) {
  const std::string_view symbol = text(kernel.name);
  if (kernel.time.timed() && ids_run_.insert(kernel.name).second) symbols_run_.insert(symbol);
  add_work(kernel, symbol);
}

void BreakdownBuilder::add(const trace::Copy& copy) {
  add_work(copy, {});
  if (copy.kind == trace::CopyKind::device_to_host && (copy.flags & kAsynchronousCopy) != 0) {
    results_in_flight_ = true;
  }
}

void BreakdownBuilder::add(const trace::Memset& memset) { add_work(memset, {}); }

void BreakdownBuilder::add(const trace::ApiCall& event) {
  if (!is_timed(event)) return;
  Call call = classify(event);
  if (origins_) call.stack = origins_->add(event);
  if (queueing_thread_ == 0) queueing_thread_ = event.thread;
  begin(call.time.start, call.name);
  advance(call.time.start);
  end_ = std::max(end_, call.time.end);
  if (const Nanoseconds hidden = start_up_.context_creation_time(event, call.name); hidden != 0) {
    host_.add({{call.time.start, call.time.start + hidden}, Activity::starting, call.name});
    call.time.start += hidden;
  }
  host_.add(call);
  add_host_time(call);
  for (const std::size_t rule : rules_at(call.time.start)) rules_[rule]->on_call(call);
}

std::ranges::iota_view<std::size_t, std::size_t> BreakdownBuilder::rules_at(
    Nanoseconds time) const {
  const std::size_t half = rules_.size() / 2;
  if (steps_ == nullptr) return {std::size_t{0}, rules_.size()};
  const std::size_t first = steps_->contains(time) ? 0 : half;
  return {first, first + half};
}

void BreakdownBuilder::add_host_time(const Call& call) {
  // A longer call is waiting for the GPU, if only for room in its queue.
  constexpr Nanoseconds kLongestUnblocked = 10'000;
  const bool queues = call.activity == Activity::launching || call.activity == Activity::copying;
  const Nanoseconds unblocked = std::min(call.time.duration(), kLongestUnblocked);
  const Nanoseconds between = saturating_sub(call.time.start, last_call_end_);
  last_call_end_ = std::max(last_call_end_, call.time.end);
  const Nanoseconds time = (between < kLongGap ? between : 0) + unblocked;
  const Nanoseconds cost = framework_ != steps::Framework::none
                               ? std::min(share_of(time, kProfilerShare), kLongestUnblocked)
                               : 0;
  if (call.time.start >= std::max(kernels_until_, copies_until_)) cost_in_gap_ += cost;
  if (steps_ == nullptr || !steps_->contains(call.time.start)) return;
  breakdown_.host_time_in_steps += saturating_sub(time, std::max(cost, queues ? kQueuedGap : 0));
}

void BreakdownBuilder::add(const trace::Marker& marker) {
  if (begun_) advance(marker.time);
  ranges_.add(marker);
  if (origins_) origins_->add(marker);
}

void BreakdownBuilder::add(const trace::StackSample& sample) {
  if (tree_ == nullptr || !begun_ || sample.time < std::max(kernels_until_, copies_until_)) return;
  const Host::State host = host_.at(sample.time);
  if (host.stack != trace::kNoStack || host.activity == Activity::starting) return;
  const trace::StackId stack = tree_->find(sample.stack);
  gap_stacks_.add_sample(sample.thread, stack, sample.weight,
                         (*tree_)[stack].site != trace::kNoStack);
}

void BreakdownBuilder::add(const trace::UnifiedMemory& event) {
  using Kind = trace::UnifiedMemoryKind;
  if (!begun_ || event.time.start == 0) return;
  advance(event.time.start);
  if (event.kind == Kind::cpu_fault || event.kind == Kind::device_to_host) gap_.got_results = true;
  if (event.time.timed() &&
      (event.kind == Kind::host_to_device || event.kind == Kind::device_to_host ||
       event.kind == Kind::device_to_device)) {
    copies_until_ = std::max(copies_until_, event.time.end);
    end_ = std::max(end_, event.time.end);
  }
  for (const std::size_t rule : rules_at(event.time.start)) rules_[rule]->on_unified_memory(event);
}

Breakdown BreakdownBuilder::finish() {
  add(trace::Window{end_, 0});
  for (auto& [id, gpu] : gpus_) {
    flush_lane(gpu.kernels, UINT64_MAX);
    flush_lane(gpu.copies, UINT64_MAX);
    const auto limits = device_limits_.find(id);
    if (gpu.kernels.busy_until != 0 &&
        (limits == device_limits_.end() || !limits->second.has_occupancy())) {
      breakdown_.has_unknown_gpu = true;
    }
  }
  breakdown_.start_up_detail = start_up_.detail();
  breakdown_.idle_by_stack = gap_stacks_.idle();
  return std::move(breakdown_);
}

// The driver's start-up is not a call in the profile: it is the time up to the first event.
void BreakdownBuilder::begin(Nanoseconds time, std::string_view call) {
  if (std::exchange(begun_, true)) return;
  if (!window_open_ || !start_up_.began_with_driver(now_, time, call)) return;
  breakdown_.from_start = true;
  if (process_.run && process_.run->origin != 0) {
    breakdown_.before_cuda = saturating_sub(process_.start, process_.run->origin);
  }
  breakdown_.start_up = saturating_sub(time, process_.start);
  now_ = std::max(now_, time);
}

// Work that outlasts its window still counts, as it does in the tables.
void BreakdownBuilder::advance(Nanoseconds time) {
  while (now_ < time) {
    Nanoseconds until = time;
    if (kernels_until_ > now_) {
      until = std::min(time, kernels_until_);
      breakdown_.kernels += until - now_;
    } else if (copies_until_ > now_) {
      until = std::min(time, copies_until_);
      breakdown_.copies += until - now_;
    } else if (window_open_) {
      const Host::State host = host_.at(now_);
      until = std::min(time, host.until);
      add_idle(until - now_, host);
    }
    if (const Call& wait = host_.wait(); wait.time.end > now_ && wait.time.end <= until) {
      gap_.wait = wait;
      if (std::exchange(results_in_flight_, false)) gap_.got_results = true;
    }
    now_ = until;
  }
}

void BreakdownBuilder::add_idle(Nanoseconds length, const Host::State& host) {
  if (host.activity == Activity::starting) {
    breakdown_.start_up += length;
    return;
  }
  breakdown_.idle += length;
  gap_.length += length;
  if (origins_) gap_stacks_.add_idle(host.stack, length);
  if (host.activity == Activity::unmeasured) return;
  // The host is waiting for work that is not running, so the GPU is busy with another process's.
  if (host.activity == Activity::waiting && length >= kLongGap) {
    breakdown_.idle_in_waits += length;
    return;
  }
  const auto activity = static_cast<std::size_t>(host.activity);
  gap_.unclaimed[activity] += length;
  if (length > gap_.longest[activity].length)
    gap_.longest[activity] = {length, host.call, host.stack};
  // Only long gaps are reported with their NVTX range, and most gaps are short.
  if (length > std::max(gap_.longest_of_all, kLongGap / 20)) {
    gap_.longest_of_all = length;
    gap_.range = first_bytes(ranges_.latest(), kLongestLabel);
  }
}

void BreakdownBuilder::add_work(const auto& event, std::string_view symbol) {
  if (!event.time.timed()) {
    if (untimed_.size() < kMaxUntimed) untimed_.insert(event.correlation);
    return;
  }
  const auto [start, end] = event.time;
  begin(start, {});
  advance(start);
  end_ = std::max(end_, end);
  const auto limits = device_limits_.find(event.queue.device);
  const trace::StackId stack = origins_ ? origins_->stack_of(event) : trace::kNoStack;
  const Work work{event,
                  event.time,
                  event.graph != 0,
                  symbol,
                  limits != device_limits_.end() ? &limits->second : nullptr,
                  0,
                  stack,
                  tree_ != nullptr ? (*tree_)[stack].site : trace::kNoStack};
  close_gap(work, origins_ ? origins_->find(event.correlation) : nullptr);

  Gpu& gpu = gpus_[event.queue.device];
  const bool is_kernel = work.kernel() != nullptr;
  Lane& lane = is_kernel ? gpu.kernels : gpu.copies;
  flush_lane(lane, start);
  // A kernel hides a copy beside it, but is not itself hidden by one.
  lane.exposed = {std::max({start, lane.busy_until, gpu.kernels.busy_until}), end};
  if (is_kernel) {
    breakdown_.kernels_by_gpu[event.queue.device] += saturating_sub(end, lane.exposed.start);
    gpu.copies.exposed.end = std::min(gpu.copies.exposed.end, start);
  }
  lane.busy_until = std::max(lane.busy_until, end);
  lane.last = work;
  Nanoseconds& until = is_kernel ? kernels_until_ : copies_until_;
  until = std::max(until, end);
}

void BreakdownBuilder::close_gap(const Work& after, const attribution::Origins::Origin* origin) {
  if (!before_) breakdown_.idle_before_work += gap_.length;
  gap_.before = before_ ? &*before_ : nullptr;
  gap_.after = &after;
  if (origin != nullptr) queueing_thread_ = origin->thread;
  gap_.claim(std::exchange(cost_in_gap_, 0));
  gap_.framework = framework_;
  for (const std::size_t index : rules_at(after.time.end))
    offer_gap(*rules_[index], breakdown_.claims[index]);
  gap_stacks_.close(
      after.stack, queueing_thread_,
      origin != nullptr && origin->time.end <= saturating_sub(after.time.start, gap_.length));
  gap_ = {};
  if (!before_ || after.time.end > before_->time.end) before_ = after;
}

void BreakdownBuilder::offer_gap(AdviceRule& rule, Claims& claims) {
  const auto offered = gap_.unclaimed;
  rule.on_gap(gap_);
  if (gap_.unclaimed == offered) return;
  const Work& after = *gap_.after;
  const trace::Span span{saturating_sub(after.time.start, gap_.length), after.time.start};
  const Nanoseconds claimed = std::reduce(offered.begin(), offered.end()) - gap_.left();
  claims.note(span, claimed);
  if (keeps_cuts_) claims.gap_cuts.emplace_back(span, claimed);
  if (!origins_) return;
  const trace::StackId cause = rule.cause_of(gap_);
  for (std::size_t activity = 0; activity < kActivities; ++activity) {
    const Nanoseconds time = offered[activity] - gap_.unclaimed[activity];
    const trace::StackId stack = cause != trace::kNoStack ? cause : gap_.longest[activity].stack;
    if (stack != trace::kNoStack) {
      claims.by_stack.add(stack, time);
    } else {
      claims.by_stack.add_between_calls(after.stack, time,
                                        gap_stacks_.samples_of(queueing_thread_));
    }
  }
}

void BreakdownBuilder::flush_lane(Lane& lane, Nanoseconds next_start) {
  if (!lane.last) return;
  Work& work = *lane.last;
  work.unclaimed = share_of(
      saturating_sub(std::min(lane.exposed.end, next_start), lane.exposed.start), wall_share_);
  for (const std::size_t index : rules_at(work.time.end)) {
    const Nanoseconds offered = work.unclaimed;
    rules_[index]->on_work(work);
    Claims& claims = breakdown_.claims[index];
    const Nanoseconds claimed = offered - work.unclaimed;
    claims.note(work.time, claimed);
    claims.by_stack.add(work.stack, claimed);
    // The replay finds for itself how the GPUs overlap.
    if (keeps_cuts_ && claimed != 0)
      claims.work_cuts.emplace_back(work.time, whole(static_cast<double>(claimed) / wall_share_));
  }
}

Call BreakdownBuilder::classify(const trace::ApiCall& event) {
  const auto [function, is_first] = functions_.try_emplace(Operation::call(event.function));
  if (is_first) {
    const std::string& name = function_name(event.function);
    function->second = {name, activity_of(name)};
  }
  Call call{event.time, function->second.activity, function->second.name};
  const bool slow = event.time.duration() >= kSlowFirstCall;
  if (untimed_.contains(event.correlation)) {
    call.activity = Activity::unmeasured;
  } else if (call.activity == Activity::loading && !slow) {
    call.activity = Activity::other_call;
  } else if (call.activity == Activity::other_call && slow && is_first) {
    call.activity = Activity::loading;
  } else if (call.activity == Activity::launching && slow && launches_) {
    const std::string_view symbol = launches_->kernel_of(event.correlation);
    if (!symbol.empty() && !symbols_run_.contains(symbol)) {
      call.activity = Activity::loading;
      call.kernel = symbol;
    }
  }
  return call;
}

}  // namespace gprof_lite::analysis::advice
