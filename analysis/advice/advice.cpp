#include "analysis/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/rule.h"
#include "analysis/advice/sweep.h"
#include "analysis/advice/words.h"

namespace gprof_lite::analysis::advice {
namespace {

struct NamedRule {
  std::string_view name;
  std::unique_ptr<Rule> (*make)();
};

// In the order in which they claim time: a particular cause before a general one.
constexpr NamedRule kRules[] = {
    {"slow_first_calls", slow_first_calls},
    {"allocation_in_loop", allocation_in_loop},
    {"unified_memory_faults", unified_memory_faults},
    {"pageable_copies", pageable_copies},
    {"tiny_copies", tiny_copies},
    {"needless_sync", needless_sync},
    {"launch_bound", launch_bound},
    {"idle_gaps", idle_gaps},
    {"small_grid", small_grid},
    {"low_occupancy", low_occupancy},
    {"local_memory", local_memory},
};

// A finding must save this much, and this share of the time after CUDA's start.
constexpr Nanoseconds kMinSaving = 500'000;
constexpr double kMinShare = 0.03;

Nanoseconds least_of(const Breakdown& time) {
  return std::max(kMinSaving, share_of(time.after_start_up(), kMinShare));
}

std::string gpus_detail(const Breakdown& time) {
  if (time.kernels_by_gpu.size() < 2) return {};
  std::string detail;
  for (const auto& [id, busy] : time.kernels_by_gpu) {
    detail += fmt::format("{}{} on GPU {}", detail.empty() ? "" : ", ", time_words(busy), id);
  }
  return detail;
}

std::string idle_detail(const Breakdown& time) {
  if (time.kernels + time.copies == 0) return {};
  return fmt::format("{} before the first work, {} between, {} after the last",
                     time_words(time.idle_before_work),
                     time_words(time.idle - time.idle_before_work - time.idle_after_work),
                     time_words(time.idle_after_work));
}

std::vector<Part> parts_of(const Breakdown& time) {
  return {{"before_cuda", "Before CUDA", time.before_cuda},
          {"start_up", "CUDA start-up", time.start_up, time.start_up_detail},
          {"kernels", "Kernels", time.kernels, gpus_detail(time)},
          {"copies", "Copies not overlapped", time.copies},
          {"idle", "GPU idle", time.idle, idle_detail(time)}};
}

std::vector<Finding> findings_of(const Rules& rules, const Breakdown& time) {
  const Nanoseconds least = least_of(time);
  // Work on several GPUs is only estimated to overlap, so its claims could come to more.
  Nanoseconds unclaimed = time.after_start_up();
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    std::optional<Finding> finding = rules[index]->finding();
    if (!finding || std::min(finding->saving, unclaimed) < least) continue;
    finding->rule = kRules[index].name;
    finding->saving = claim_from(unclaimed, finding->saving);
    const auto place = std::ranges::upper_bound(findings, finding->saving, std::ranges::greater(),
                                                &Finding::saving);
    findings.insert(place, std::move(*finding));
  }
  return findings;
}

std::vector<std::string> notes_on(const ProcessReport& process, const Breakdown& time) {
  const auto has_untimed = [](const Row& row) { return row.untimed != 0; };
  const bool worked = time.kernels + time.copies != 0;
  const std::pair<bool, std::string_view> notes[] = {
      {!process.complete(),
       "The profile is incomplete, and work that it lacks counts as idle time."},
      {std::ranges::any_of(process.kernels, has_untimed) ||
           std::ranges::any_of(process.copies, has_untimed),
       "Work that has no time of its own counts as idle time, and is not judged."},
      {!worked, "No GPU work was timed, so there is little to judge."},
      {worked && !time.from_start, "Only the time in which tracing was on is counted."},
      {!process.run,
       "The profile is nvprof's, which has neither the program's start nor its use of local "
       "memory."},
      {worked && process.api_calls.empty(),
       "No API calls were traced, so waits, allocation and first calls are not judged, and "
       "start-up lasts until the first GPU work."},
      {time.idle_in_waits >= least_of(time),
       "The host at times waited for a GPU that ran nothing of this process. Another may share "
       "it."},
      {time.has_unknown_card,
       "A card is not described, or is newer than this build's occupancy calculator, so its "
       "kernels are not fully judged."},
      {time.kernels_by_gpu.size() > 1,
       "With several GPUs, time is idle only when all of them are."},
  };
  std::vector<std::string> those_that_hold;
  for (const auto& [holds, text] : notes) {
    if (holds) those_that_hold.emplace_back(text);
  }
  return those_that_hold;
}

}  // namespace

std::shared_ptr<const Advice> advise(const ProcessReport& process) {
  if (!process.events) return nullptr;
  Rules rules;
  for (const NamedRule& rule : kRules) rules.push_back(rule.make());
  Sweep sweep(process, rules);
  process.events->replay(sweep);
  const Breakdown time = sweep.finish();

  Advice advice{0, parts_of(time), findings_of(rules, time), notes_on(process, time)};
  for (const Part& part : advice.parts) advice.wall_time += part.time;
  return std::make_shared<const Advice>(std::move(advice));
}

}  // namespace gprof_lite::analysis::advice
