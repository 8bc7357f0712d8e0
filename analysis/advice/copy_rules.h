// The rules about moving data.
#pragma once

#include <fmt/format.h>

#include <map>
#include <utility>

#include "analysis/advice/format.h"
#include "analysis/advice/rule.h"
#include "analysis/advice/top_contributors.h"
#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {

// Up to this size, a copy's time is mostly latency.
inline constexpr std::uint64_t kTinyCopyBytes = 64 << 10;

inline Nanoseconds pinned_time(std::uint64_t bytes, const DeviceLimits* device) {
  return share_of(bytes, 1 / pinned_rate(device));
}

inline bool is_tiny_copy(const Work& work) {
  return work.copy() != nullptr && !work.in_graph && work.copy()->bytes <= kTinyCopyBytes;
}

inline bool is_large_pageable_copy(const Work& work) {
  const trace::Copy* copy = work.copy();
  return copy != nullptr && copy->bytes > kTinyCopyBytes &&
         (copy->source == trace::MemoryKind::pageable ||
          copy->destination == trace::MemoryKind::pageable);
}

class PageableCopies : public AdviceRule {
 public:
  // The call goes on staging data before and after the part that the GPU sees.
  void on_gap(Gap& gap) override {
    if (applies_to(gap.before) || applies_to(gap.after)) staging_ += gap.claim(Activity::copying);
  }

  void on_work(Work& work) override {
    if (!applies_to(&work)) return;
    const trace::Copy& copy = *work.copy();
    const Nanoseconds time = work.time.duration();
    const Nanoseconds alone = work.claim();
    copies_.add(copy.kind, {1, time, alone, copy.bytes});
    const Nanoseconds if_pinned = share_of(pinned_time(copy.bytes, work.device),
                                           static_cast<double>(alone) / static_cast<double>(time));
    const auto upload = uploads_.find({work.site, copy.bytes});
    if (copy.kind == trace::CopyKind::device_to_host && upload != uploads_.end()) {
      pinned_ -= upload->second;
      uploads_.erase(upload);
      ++round_trips_;
    } else {
      pinned_ += if_pinned;
      if (copy.kind == trace::CopyKind::host_to_device && work.site != trace::kNoStack) {
        if (uploads_.size() == kMaxUploads) uploads_.clear();
        uploads_[{work.site, copy.bytes}] = if_pinned;
      }
    }
    largest_ = std::max(largest_, copy.bytes);
    rate_ = pinned_rate(work.device);
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    const Nanoseconds pinning = pinned_ != 0 ? share_of(largest_, kPinningTimePerByte) : 0;
    Finding finding{
        .title = "Copies from or to pageable memory",
        .saving = saturating_sub(copies_.total().saving + staging_, pinned_ + pinning),
        .fix =
            "Allocate the host's buffers once with cudaMallocHost, or pin them with "
            "cudaHostRegister. cudaMemcpyAsync can then also overlap them with kernels."};
    copies_.describe_top(finding.evidence, [](trace::CopyKind kind, const Occurrences& copies) {
      return fmt::format(
          "{}: {} in {}, at {}", copy_name(kind), format_size(copies.bytes),
          counted(copies.count, "copy", "copies"),
          format_rate(static_cast<double>(copies.bytes) / static_cast<double>(copies.time)));
    });
    finding.evidence.push_back(
        fmt::format("The GPU waited another {} in the calls. Pinned memory is assumed to reach {}, "
                    "and to take {} to pin",
                    format_time(staging_), format_rate(rate_), format_time(pinning)));
    if (round_trips_ != 0) {
      finding.evidence.push_back(
          fmt::format("In {}, one line uploaded an array and downloaded as much again. The "
                      "estimate is for keeping those on the GPU",
                      counted(round_trips_, "round trip")));
    }
    return finding;
  }

 private:
  static constexpr double kPinningTimePerByte = 0.25;
  static constexpr std::size_t kMaxUploads = 1024;

  static bool applies_to(const Work* work) {
    return work != nullptr && is_large_pageable_copy(*work) &&
           work->copy()->kind != trace::CopyKind::host_to_host;
  }

  TopContributors<trace::CopyKind> copies_;
  Nanoseconds staging_ = 0;
  Nanoseconds pinned_ = 0;
  // By site and size, what an upload that has not come back would take from pinned memory.
  std::map<std::pair<trace::StackId, std::uint64_t>, Nanoseconds> uploads_;
  std::uint64_t round_trips_ = 0;
  std::uint64_t largest_ = 0;
  double rate_ = 0;
};

class TinyCopies : public AdviceRule {
 public:
  void on_gap(Gap& gap) override {
    const bool before = applies_to(gap.before);
    const bool after = applies_to(gap.after);
    const bool in_a_row = before && after && gap.length < kLongGap &&
                          gap.before->copy()->kind == gap.after->copy()->kind;
    if (in_a_row) ++in_a_row_;
    if (copies_.total().count < kMinCopies) return;
    if (in_a_row) {
      between_ += gap.claim(saturating_sub(gap.left(), kQueuedGap));
    } else if (before || after) {
      between_ += gap.claim(Activity::copying);
    }
  }

  [[nodiscard]] trace::StackId cause_of(const Gap& gap) const override {
    return (applies_to(gap.after) ? gap.after : gap.before)->stack;
  }

  void on_work(Work& work) override {
    if (!applies_to(&work)) return;
    const trace::Copy& copy = *work.copy();
    const Nanoseconds saving =
        work.claim(saturating_sub(work.unclaimed, pinned_time(copy.bytes, work.device)));
    copies_.add(copy.kind, {1, work.time.duration(), saving, copy.bytes});
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    if (copies_.total().count < kMinCopies) return std::nullopt;
    Finding finding{
        .title = "Many tiny copies",
        .saving = copies_.total().saving + between_,
        .fix =
            "Gather the pieces in one buffer and copy that, or use cudaMemcpy2D for rows. Pass "
            "small inputs as kernel arguments, and let small results collect on the GPU."};
    copies_.describe_top(finding.evidence, [](trace::CopyKind kind, const Occurrences& copies) {
      return fmt::format("{}: {} of {} on average", copy_name(kind),
                         counted(copies.count, "copy", "copies"),
                         format_size(copies.bytes / copies.count));
    });
    finding.evidence.push_back(
        fmt::format("They took {}, and the GPU waited {} for them; {} directly followed another",
                    format_time(copies_.total().time), format_time(between_), in_a_row_));
    return finding;
  }

 private:
  static constexpr std::uint64_t kMinCopies = 20;

  static bool applies_to(const Work* work) { return work != nullptr && is_tiny_copy(*work); }

  TopContributors<trace::CopyKind> copies_;
  std::uint64_t in_a_row_ = 0;
  Nanoseconds between_ = 0;
};

// A fault on the GPU stalls the running kernel. Faults on the CPU offer no saving: for arrays of a
// few megabytes, a prefetch towards the CPU takes as long as they do.
class UnifiedMemoryFaults : public AdviceRule {
 public:
  void on_unified_memory(const trace::UnifiedMemory& event) override {
    using Kind = trace::UnifiedMemoryKind;
    const auto [start, end] = event.time;
    if (!event.time.timed()) return;
    if (event.kind == Kind::gpu_fault) {
      groups_ += event.value;
      gpu_stall_ += saturating_sub(end, std::max(start, stalled_until_));
      stalled_until_ = std::max(stalled_until_, end);
    } else if (event.kind == Kind::host_to_device && start < stalled_until_) {
      gpu_bytes_ += event.value;
    }
  }

  void on_work(Work& work) override {
    if (work.kernel() == nullptr || gpu_stall_ == 0) return;
    const Nanoseconds stall = std::exchange(gpu_stall_, 0);
    const std::uint64_t bytes = std::exchange(gpu_bytes_, 0);
    const Nanoseconds saving =
        work.claim(saturating_sub(stall, kPrefetchSlowdown * pinned_time(bytes, work.device)));
    kernels_.add(work.symbol, {1, stall, saving, bytes});
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = "Unified memory moves by page faults",
        .saving = kernels_.total().saving,
        .fix =
            "Call cudaMemPrefetchAsync on each array before the kernel that uses it. Tracing "
            "slows faults, so time the gain without the profiler."};
    kernels_.describe_top(
        finding.evidence, [](std::string_view symbol, const Occurrences& launches) {
          return fmt::format("{}: stalled for {} in {}, while {} was migrated",
                             short_kernel_name(symbol), format_time(launches.time),
                             counted(launches.count, "launch", "launches"),
                             format_size(launches.bytes));
        });
    finding.evidence.push_back(fmt::format("{} on the GPU", counted(groups_, "fault group")));
    return finding;
  }

 private:
  // Relative to a pinned copy: a prefetch also has to map the pages.
  static constexpr unsigned kPrefetchSlowdown = 4;

  TopContributors<std::string_view> kernels_;
  std::uint64_t groups_ = 0;
  Nanoseconds stalled_until_ = 0;
  Nanoseconds gpu_stall_ = 0;    // since the last kernel
  std::uint64_t gpu_bytes_ = 0;  // likewise
};

}  // namespace gprof_lite::analysis::advice
