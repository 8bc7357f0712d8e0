// The rules about time in which the GPU waits for the host.

#include <fmt/format.h>

#include "analysis/advice/rule.h"
#include "analysis/advice/top_contributors.h"
#include "analysis/advice/words.h"
#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

std::string calls_words(std::string_view name, const Cases& calls) {
  return fmt::format("{}: {}, {} each", name, counted(calls.count, "call"),
                     time_words(calls.average()));
}

class SlowFirstCalls : public Rule {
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
            "card. Build with the card's -arch, and keep the driver's cache (CUDA_CACHE_PATH) "
            "between runs. What remains is paid once a process: warm up while the input loads."};
    calls_.name_worst(finding.evidence, [](const Key& key, const Cases& calls) {
      const auto& [name, kernel] = key;
      if (kernel.empty()) {
        return fmt::format("{}: {} in {}", name, time_words(calls.time),
                           counted(calls.count, "slow call"));
      }
      return fmt::format("The first launch of {}: {}", kernel_words(kernel),
                         time_words(calls.time));
    });
    finding.evidence.push_back(fmt::format("In all, {} kept the GPU waiting for {}",
                                           counted(calls_.total().count, "such call"),
                                           time_words(saving_)));
    return finding;
  }

 private:
  using Key = std::pair<std::string_view, std::string>;
  TopContributors<Key> calls_;
  Nanoseconds saving_ = 0;
};

// A loop shows as rounds: memory is freed, more is allocated, and a kernel runs.
class AllocationInLoop : public Rule {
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
    const bool is_round = std::exchange(allocated_again_, false);
    if (is_round && std::exchange(computed_, false)) ++rounds_;
    if (gap.after->kernel() != nullptr) computed_ = true;
    if (rounds_ < kFewestRounds) return;
    saving_ += gap.claim(Activity::freeing) + (is_round ? gap.claim(Activity::allocating) : 0);
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = "Allocation inside a loop",
        .saving = saving_,
        .evidence = {fmt::format("Memory was freed and allocated again {} times between kernels",
                                 rounds_)},
        .fix =
            "Allocate once, before the loop, and reuse the memory; or take it from a pool, with "
            "cudaMallocAsync and a release threshold that lets the pool keep it."};
    calls_.name_worst(finding.evidence, calls_words);
    return finding;
  }

 private:
  static constexpr std::uint64_t kFewestRounds = 3;

  TopContributors<std::string_view> calls_;
  bool computed_ = false;  // since the last round
  bool in_loop_ = false;
  bool freed_ = false;
  bool allocated_again_ = false;
  std::uint64_t rounds_ = 0;
  Nanoseconds saving_ = 0;
};

// Without the wait, the host would be ahead by as long as it waited, and could have filled that
// much of the gaps that follow.
class NeedlessSync : public Rule {
 public:
  void on_gap(Gap& gap) override {
    if (!gap.wait.name.empty()) {
      // A copy to the host would have waited by itself.
      const bool needed = gap.before == nullptr || gap.got_results || reads(*gap.after);
      lead_ = needed ? 0 : gap.wait.time.duration();
      name_ = gap.wait.name;
      if (!needed) waits_.add(name_, {1, lead_});
    }
    if (lead_ == 0 || waits_.total().count < kFewestWaits) return;
    const Nanoseconds saving = gap.claim(std::min(lead_, less(gap.left(), kQueuedGap)));
    waits_.add(name_, {.saving = saving});
    lead_ = reads(*gap.after) ? 0 : lead_ - saving;
  }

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
    waits_.name_worst(finding.evidence, calls_words);
    return finding;
  }

 private:
  static constexpr std::uint64_t kFewestWaits = 4;

  static bool reads(const Work& work) {
    return work.copy() != nullptr && work.copy()->kind == trace::CopyKind::device_to_host;
  }

  TopContributors<std::string_view> waits_;
  std::string_view name_;
  Nanoseconds lead_ = 0;
};

// A stretch is a run of work with no long gap in it.
class LaunchBound : public Rule {
 public:
  void on_gap(Gap& gap) override {
    if (gap.before == nullptr || gap.length >= kLongGap) {
      end_stretch();
    } else if (!gap.after->in_graph && gap.left() > kQueuedGap) {
      const Nanoseconds wait = gap.left();
      const Cases launch{1, gap.after->time.duration(), gap.claim(wait - kQueuedGap)};
      stretch_.add(launch);
      stretch_waits_ += wait;
      if (gap.after->kernel() != nullptr) kernels_.add(gap.after->symbol, launch);
    }
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    LaunchBound whole = *this;
    whole.end_stretch();
    const Cases& late = whole.late_;
    if (late.count == 0) return std::nullopt;
    Finding finding{
        .title = "The GPU finishes work faster than the host launches it",
        .saving = late.saving,
        .evidence = {fmt::format("In {}, the GPU waited {} on average for each of {} operations "
                                 "that then took {}",
                                 counted(whole.stretches_, "stretch", "stretches"),
                                 time_words(whole.waits_ / late.count), late.count,
                                 time_words(late.average()))},
        .fix =
            "Capture the repeated launches in a CUDA graph, fuse the kernels, or give each more "
            "work. In PyTorch: torch.compile(mode=\"reduce-overhead\"), or a larger batch."};
    kernels_.name_worst(finding.evidence, [](std::string_view symbol, const Cases& launches) {
      return fmt::format("{}: {}, {} each", kernel_words(symbol),
                         counted(launches.count, "late launch", "late launches"),
                         time_words(launches.average()));
    });
    return finding;
  }

 private:
  static constexpr std::uint64_t kFewestLaunches = 10;

  void end_stretch() {
    if (stretch_.count >= kFewestLaunches) {
      late_.add(stretch_);
      waits_ += stretch_waits_;
      ++stretches_;
    }
    stretch_ = {};
    stretch_waits_ = 0;
  }

  Cases stretch_;
  Nanoseconds stretch_waits_ = 0;
  Cases late_;
  Nanoseconds waits_ = 0;
  std::uint64_t stretches_ = 0;
  TopContributors<std::string_view> kernels_;
};

class IdleGaps : public Rule {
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
    // Every program has a few short ones, as it sets up.
    if (gaps_.total().count < kFewestGaps && gaps_.total().time < kLongSetUp) return std::nullopt;
    Finding finding{.title = "The GPU is idle while the host works",
                    .saving = gaps_.total().saving,
                    .fix =
                        "Queue the GPU's next work first, and do the host's while it runs: prepare "
                        "the next batch in a second buffer or thread, and read results a step "
                        "later. To see which code it is, put NVTX ranges around the host's work."};
    gaps_.name_worst(finding.evidence, describe);
    if (work_ < finding.saving) {
      finding.evidence.push_back(
          fmt::format("The GPU's work can hide only {}; for the rest, the host must get faster",
                      time_words(work_)));
    }
    return finding;
  }

 private:
  static constexpr std::uint64_t kFewestGaps = 5;
  static constexpr Nanoseconds kLongSetUp = 50'000'000;

  struct Place {
    bool own_code;
    std::string_view call;
    std::string range;
    std::string_view next_kernel;
    std::optional<trace::CopyKind> next_copy;

    auto operator<=>(const Place&) const = default;
  };

  static std::string describe(const Place& place, const Cases& gaps) {
    std::string next(kMemsetName);
    if (place.next_copy) next = copy_name(*place.next_copy);
    if (!place.next_kernel.empty()) next = kernel_words(place.next_kernel);
    std::string host;
    if (!place.call.empty()) {
      host = fmt::format("; the host was in {}{}", place.own_code ? "its own code after " : "",
                         place.call);
    }
    if (!place.range.empty()) host += fmt::format(", in the range \"{}\"", brief(place.range));
    return fmt::format("{} in {} before {}{}", time_words(gaps.time), counted(gaps.count, "gap"),
                       next, host);
  }

  TopContributors<Place> gaps_;
  Nanoseconds work_ = 0;
};

}  // namespace

std::unique_ptr<Rule> slow_first_calls() { return std::make_unique<SlowFirstCalls>(); }
std::unique_ptr<Rule> allocation_in_loop() { return std::make_unique<AllocationInLoop>(); }
std::unique_ptr<Rule> needless_sync() { return std::make_unique<NeedlessSync>(); }
std::unique_ptr<Rule> launch_bound() { return std::make_unique<LaunchBound>(); }
std::unique_ptr<Rule> idle_gaps() { return std::make_unique<IdleGaps>(); }

}  // namespace gprof_lite::analysis::advice
