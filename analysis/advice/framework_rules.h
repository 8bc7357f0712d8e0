// The rules about habits that are common in machine learning.
#pragma once

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "analysis/advice/copy_rules.h"
#include "analysis/advice/kernel_rules.h"
#include "analysis/steps/kinds.h"

namespace gprof_lite::analysis::advice {

// A read is a small copy to the host that the host waits for. Without it the host would be ahead by
// as long as it waited, and could have filled that much of the gaps that follow. A burst of reads
// with little work between them would become a few operations.
class ScalarReads : public AdviceRule {
 public:
  void on_call(const Call& call) override {
    if (call.activity == Activity::waiting || call.activity == Activity::copying)
      blocked_ += call.time.duration();
    if (call.activity == Activity::launching) last_launch_ = call.time.end;
  }

  void on_gap(Gap& gap) override {
    if (gap.before == nullptr) return;
    ++since_read_;
    if (is_small_download(*gap.before) && gap.length > 2 * kQueuedGap) {
      on_read(*gap.before);
    } else if (!gap.wait.name.empty() || is_large_pageable_copy(*gap.before)) {
      lead_ = blocked_ = 0;
    }
    // JAX waits for a result outside CUDA's calls, and only then asks for the copy.
    const bool is_late_read = gap.in_framework() && gap.before->kernel() != nullptr &&
                              is_small_download(*gap.after) &&
                              last_launch_ < gap.before->time.end && gap.length > 2 * kQueuedGap &&
                              blocked_ < gap.before->time.end - last_launch_;
    if (is_late_read) blocked_ = gap.before->time.end - last_launch_;
    computed_ = computed_ || gap.before->kernel() != nullptr;
    // There a read also passes through threads that are slow to wake, before the copy and after it.
    const bool is_by_jaxs_read =
        gap.framework == steps::Framework::jax && (is_late_read || is_small_download(*gap.before));
    if (reads_.count < kMinReads || gap.length >= (is_by_jaxs_read ? 2 : 1) * kLongFrameworkGap)
      return;
    if (is_late_read) blame(*gap.after);
    if (in_burst() && gap.length < kLongGap) {
      reads_.saving += gap.claim(UINT64_MAX);
    } else if (is_by_jaxs_read) {
      reads_.saving += gap.claim(kLongFrameworkGap + std::exchange(lead_, 0));
    } else if (is_late_read) {
      reads_.saving += gap.claim(blocked_);
    } else {
      const Nanoseconds saving = gap.claim(std::min(lead_, saturating_sub(gap.left(), kQueuedGap)));
      reads_.saving += saving;
      lead_ -= saving;
    }
  }

  [[nodiscard]] trace::StackId cause_of(const Gap& /*gap*/) const override { return stack_; }

  void on_work(Work& work) override {
    if (reads_.count < kMinReads || !in_burst() || work.time.duration() >= kShortKernel) return;
    // One larger kernel would still do the work of the small ones, but start only once.
    reads_.saving += work.claim(work.kernel() != nullptr ? kQueuedGap : UINT64_MAX);
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    return Finding{
        .title = "The host waits to read small results",
        .saving = reads_.saving,
        .evidence = {fmt::format(
            "{} of {} on average each let the GPU run out of work; {} closely followed another",
            counted(reads_.count, "read"),
            format_size(reads_.bytes / std::max<std::uint64_t>(reads_.count, 1)), in_bursts_)},
        .fix =
            "Leave results on the GPU and decide there, or read many in one copy, or read them a "
            "step later from pinned memory."};
  }

 private:
  static constexpr std::uint64_t kMinReads = 4;
  static constexpr std::uint64_t kBurstOperations = 5;

  static bool is_small_download(const Work& work) {
    return is_tiny_copy(work) && work.copy()->kind == trace::CopyKind::device_to_host;
  }

  [[nodiscard]] bool in_burst() const { return follows_closely_ && since_read_ < kBurstOperations; }

  // A copy from a framework's own thread has no site. The samples of the user's thread have.
  void blame(const Work& read) {
    stack_ = read.site != trace::kNoStack ? read.stack : trace::kNoStack;
  }

  void on_read(const Work& read) {
    constexpr std::uint64_t kScalarBytes = 8;
    // The rows of one result are tiny copies instead.
    if (blocked_ == 0 || (!std::exchange(computed_, false) && read.copy()->bytes > kScalarBytes))
      return;
    follows_closely_ = std::exchange(since_read_, 0) <= kBurstOperations && reads_.count > 0;
    if (follows_closely_) ++in_bursts_;
    const Nanoseconds blocked = std::exchange(blocked_, 0);
    // The read that waited longest is the one to remove, unless there is a burst.
    if (follows_closely_ || blocked >= lead_) blame(read);
    lead_ += blocked;
    reads_.add({.count = 1, .bytes = read.copy()->bytes});
  }

  Occurrences reads_;
  std::uint64_t in_bursts_ = 0;
  std::uint64_t since_read_ = 0;
  bool follows_closely_ = false;
  bool computed_ = false;  // since the last read
  Nanoseconds blocked_ = 0;
  Nanoseconds last_launch_ = 0;
  Nanoseconds lead_ = 0;
  trace::StackId stack_ = trace::kNoStack;
};

class FullPrecision : public AdviceRule {
 public:
  void on_work(Work& work) override {
    constexpr std::uint64_t kFirstWithTensorCores = 7;
    const Nanoseconds time = work.time.duration();
    if (work.kernel() == nullptr || time <= kShortKernel || work.device == nullptr ||
        work.device->generation() < kFirstWithTensorCores) {
      return;
    }
    const auto [applies, is_new] = applies_.try_emplace(work.kernel()->name);
    if (is_new) applies->second = steps::is_full_precision(work.symbol);
    if (!applies->second) return;
    kernels_.add(
        work.symbol,
        {1, time,
         work.claim(std::min(share_of(work.unclaimed, kSavedShare), time - kShortKernel))});
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{.title = "Matrix work in float32, without tensor cores",
                    .saving = kernels_.total().saving,
                    .fix =
                        "Use bfloat16 or float16, or allow TF32 with cublasSetMathMode. Check "
                        "that the results are still accurate enough."};
    kernels_.describe_top(
        finding.evidence, [](std::string_view symbol, const Occurrences& launches) {
          return fmt::format("{}: {} in {}", short_kernel_name(symbol), format_time(launches.time),
                             counted(launches.count, "launch", "launches"));
        });
    finding.evidence.push_back(
        fmt::format("All such kernels took {}. Tensor cores are assumed to save {:.0f}% of it",
                    format_time(kernels_.total().time), 100 * kSavedShare));
    return finding;
  }

 private:
  static constexpr double kSavedShare = 0.8;

  std::unordered_map<trace::NameId, bool> applies_;
  TopContributors<std::string_view> kernels_;
};

}  // namespace gprof_lite::analysis::advice
