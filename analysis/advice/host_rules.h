// The rules about time in which the GPU waits for the host.
#pragma once

#include <fmt/format.h>

#include <utility>

#include "analysis/advice/format.h"
#include "analysis/advice/rule.h"
#include "analysis/advice/top_contributors.h"
#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {

inline std::string describe_calls(std::string_view name, const Occurrences& calls) {
  return fmt::format("{}: {}, {} each", name, counted(calls.count, "call"),
                     format_time(calls.average()));
}

class SlowFirstCalls : public AdviceRule {
 public:
  void on_call(const Call& call) override {
    if (call.activity != Activity::loading) return;
    const Nanoseconds time = call.time.duration();
    calls_.add({call.name, std::string(call.kernel)}, {1, time, time});
  }

  void on_gap(Gap& gap) override { saving_ += gap.claim(Activity::loading); }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = "Slow first calls",
        .saving = saving_,
        .fix =
            "A first call loads code, and compiles it if the program has only PTX for this "
            "GPU. Build with the GPU's -arch, and keep the driver's cache (CUDA_CACHE_PATH) "
            "between runs. What remains is paid once per process: warm up while the input loads."};
    calls_.describe_top(finding.evidence, [](const Key& key, const Occurrences& calls) {
      const auto& [name, kernel] = key;
      if (kernel.empty()) {
        return fmt::format("{}: {} in {}", name, format_time(calls.time),
                           counted(calls.count, "slow call"));
      }
      return fmt::format("The first launch of {}: {}", short_kernel_name(kernel),
                         format_time(calls.time));
    });
    finding.evidence.push_back(fmt::format("In all, {} kept the GPU waiting for {}",
                                           counted(calls_.total().count, "such call"),
                                           format_time(saving_)));
    return finding;
  }

 private:
  using Key = std::pair<std::string_view, std::string>;
  TopContributors<Key> calls_;
  Nanoseconds saving_ = 0;
};

// In each iteration of such a loop, memory is freed, more is allocated, and a kernel runs.
class AllocationInLoop : public AdviceRule {
 public:
  void on_call(const Call& call) override {
    if (call.activity == Activity::freeing) {
      freed_ = true;
      in_loop_ = in_loop_ || computed_;
    } else if (call.activity == Activity::allocating) {
      allocated_again_ = allocated_again_ || std::exchange(freed_, false);
    } else {
      return;
    }
    if (in_loop_) calls_.add(call.name, {1, call.time.duration(), call.time.duration()});
  }

  void on_gap(Gap& gap) override {
    const bool is_iteration = std::exchange(allocated_again_, false);
    if (is_iteration && std::exchange(computed_, false)) ++iterations_;
    if (gap.after->kernel() != nullptr) computed_ = true;
    if (iterations_ < kMinIterations) return;
    saving_ += gap.claim(Activity::freeing) + (is_iteration ? gap.claim(Activity::allocating) : 0);
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = "Allocation inside a loop",
        .saving = saving_,
        .evidence = {fmt::format("Memory was freed and allocated again {} times between kernels",
                                 iterations_)},
        .fix =
            "Allocate once, before the loop, and reuse the memory; or take it from a pool, with "
            "cudaMallocAsync and a release threshold that lets the pool keep it."};
    calls_.describe_top(finding.evidence, describe_calls);
    return finding;
  }

 private:
  static constexpr std::uint64_t kMinIterations = 3;

  TopContributors<std::string_view> calls_;
  bool computed_ = false;  // a kernel ran since the last iteration
  bool in_loop_ = false;
  bool freed_ = false;
  bool allocated_again_ = false;
  std::uint64_t iterations_ = 0;
  Nanoseconds saving_ = 0;
};

// Without the wait, the host would be ahead by as long as it waited, and could have filled that
// much of the gaps that follow.
class NeedlessSync : public AdviceRule {
 public:
  void on_gap(Gap& gap) override {
    if (!gap.wait.name.empty()) {
      // A copy to the host would have waited by itself.
      const bool needed = gap.before == nullptr || gap.got_results || is_download(*gap.after);
      lead_ = needed ? 0 : gap.wait.time.duration();
      name_ = gap.wait.name;
      stack_ = gap.wait.stack;
      if (!needed) waits_.add(name_, {1, lead_});
    }
    if (lead_ == 0 || waits_.total().count < kMinWaits) return;
    const Nanoseconds saving = gap.claim(std::min(lead_, saturating_sub(gap.left(), kQueuedGap)));
    waits_.add(name_, {.saving = saving});
    lead_ = is_download(*gap.after) ? 0 : lead_ - saving;
  }

  [[nodiscard]] trace::StackId cause_of(const Gap& /*gap*/) const override { return stack_; }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = "Needless synchronisation",
        .saving = waits_.total().saving,
        .evidence = {fmt::format("{} times the host waited for the GPU, copied nothing back and "
                                 "queued more work",
                                 waits_.total().count)},
        .fix =
            "Leave these waits out: a stream keeps its work in order. Order two streams with "
            "cudaStreamWaitEvent, and time with events. Keep a wait that guards mapped memory, "
            "a reused host buffer or another process's data, which a profile cannot show."};
    waits_.describe_top(finding.evidence, describe_calls);
    return finding;
  }

 private:
  static constexpr std::uint64_t kMinWaits = 4;

  static bool is_download(const Work& work) {
    return work.copy() != nullptr && work.copy()->kind == trace::CopyKind::device_to_host;
  }

  TopContributors<std::string_view> waits_;
  std::string_view name_;
  trace::StackId stack_ = trace::kNoStack;
  Nanoseconds lead_ = 0;
};

// Counts late launches by interval: a run of GPU work with no long gap in it.
class LaunchBound : public AdviceRule {
 public:
  void on_gap(Gap& gap) override {
    if (!gap.wait.name.empty() && gap.got_results) ++reads_;
    const bool is_amid_launches =
        gap.in_framework() && gap.wait.name.empty() && interval_launches_ >= kMinLaunches;
    if (gap.before == nullptr || gap.length >= (is_amid_launches ? kLongFrameworkGap : kLongGap)) {
      pending_ = {};
      pending_wait_ = 0;
      interval_launches_ = 0;
    } else if (!gap.after->in_graph && gap.left() > kQueuedGap) {
      // A framework's gaps have lost the profiler's cost already, and a graph leaves next to none.
      const Occurrences launch{1, gap.after->time.duration(),
                               gap.claim(gap.left() - (gap.in_framework() ? 0 : kQueuedGap))};
      pending_wait_ += gap.length;
      if (gap.after->kernel() != nullptr) kernels_.add(gap.after->symbol, launch);
      pending_.add(launch);
      if (++interval_launches_ == kMinLaunches) ++intervals_;
      if (interval_launches_ < kMinLaunches) return;
      late_.add(std::exchange(pending_, {}));
      waited_ += std::exchange(pending_wait_, 0);
    }
  }

  [[nodiscard]] trace::StackId cause_of(const Gap& gap) const override { return gap.after->stack; }

  [[nodiscard]] std::optional<Finding> finding() const override {
    if (late_.count == 0) return std::nullopt;
    Finding finding{
        .title = "The GPU finishes work faster than the host launches it",
        .saving = late_.saving,
        .evidence = {fmt::format("In {}, the GPU waited {} on average for each of {} operations "
                                 "that then took {}",
                                 counted(intervals_, "interval"),
                                 format_time(waited_ / late_.count), late_.count,
                                 format_time(late_.average()))},
        .fix =
            "Capture the repeated launches in a CUDA graph, fuse the kernels, or give each more "
            "work."};
    kernels_.describe_top(
        finding.evidence, [](std::string_view symbol, const Occurrences& launches) {
          return fmt::format("{}: {}, {} each", short_kernel_name(symbol),
                             counted(launches.count, "late launch", "late launches"),
                             format_time(launches.average()));
        });
    if (reads_ >= kMinLaunches) {
      finding.evidence.push_back(fmt::format(
          "The host also waited for results {} times, and no graph can span such a wait", reads_));
    }
    return finding;
  }

 private:
  static constexpr std::uint64_t kMinLaunches = 10;

  Occurrences late_;
  Occurrences pending_;  // not in `late_` until the interval has kMinLaunches
  std::uint64_t interval_launches_ = 0;
  std::uint64_t intervals_ = 0;
  std::uint64_t reads_ = 0;
  Nanoseconds waited_ = 0;
  Nanoseconds pending_wait_ = 0;
  TopContributors<std::string_view> kernels_;
};

class IdleGaps : public AdviceRule {
 public:
  void on_gap(Gap& gap) override {
    work_ += gap.after->time.duration();
    if (gap.before == nullptr || gap.left() < kLongGap) return;
    const auto activity =
        static_cast<std::size_t>(std::ranges::max_element(gap.unclaimed) - gap.unclaimed.begin());
    const Nanoseconds time = gap.claim(UINT64_MAX);
    const trace::Copy* copy = gap.after->copy();
    gaps_.add(
        {static_cast<Activity>(activity) == Activity::own_code, gap.longest[activity].call,
         gap.range, gap.after->symbol, copy != nullptr ? std::optional(copy->kind) : std::nullopt},
        {1, time, time});
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    // Every program has a few short gaps as it starts.
    if (gaps_.total().count < kMinGaps && gaps_.total().time < kLongSetUp) return std::nullopt;
    Finding finding{.title = "The GPU is idle while the host works",
                    .saving = gaps_.total().saving,
                    .fix =
                        "Queue the GPU's next work first, and do the host's while it runs: prepare "
                        "the next batch in a second buffer or thread, and read results a step "
                        "later."};
    gaps_.describe_top(finding.evidence, describe);
    if (work_ < finding.saving) {
      finding.evidence.push_back(
          fmt::format("The GPU's work can hide only {}; for the rest, the host must get faster",
                      format_time(work_)));
    }
    return finding;
  }

 private:
  static constexpr std::uint64_t kMinGaps = 5;
  static constexpr Nanoseconds kLongSetUp = 50'000'000;

  struct GapSite {
    bool own_code;
    std::string_view call;
    std::string range;
    std::string_view next_kernel;
    std::optional<trace::CopyKind> next_copy;

    auto operator<=>(const GapSite&) const = default;
  };

  static std::string describe(const GapSite& site, const Occurrences& gaps) {
    std::string next(kMemsetName);
    if (site.next_copy) next = copy_name(*site.next_copy);
    if (!site.next_kernel.empty()) next = short_kernel_name(site.next_kernel);
    std::string host;
    if (!site.call.empty()) {
      host = fmt::format("; the host was in {}{}", site.own_code ? "its own code after " : "",
                         site.call);
    }
    if (!site.range.empty()) host += fmt::format(", in the range \"{}\"", short_name(site.range));
    return fmt::format("{} in {} before {}{}", format_time(gaps.time), counted(gaps.count, "gap"),
                       next, host);
  }

  TopContributors<GapSite> gaps_;
  Nanoseconds work_ = 0;
};

}  // namespace gprof_lite::analysis::advice
