#include "analysis/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/breakdown.h"
#include "analysis/advice/copy_rules.h"
#include "analysis/advice/fixes.h"
#include "analysis/advice/format.h"
#include "analysis/advice/framework_rules.h"
#include "analysis/advice/host_rules.h"
#include "analysis/advice/replay.h"
#include "analysis/advice/sample_rules.h"
#include "analysis/critical_path/caveats.h"

namespace gprof_lite::analysis::advice {
namespace {

template <class Rule>
std::unique_ptr<AdviceRule> make_rule([[maybe_unused]] const ProcessReport& process) {
  if constexpr (std::is_default_constructible_v<Rule>) {
    return std::make_unique<Rule>();
  } else {
    return std::make_unique<Rule>(process);
  }
}

struct NamedRule {
  std::string_view name;
  std::unique_ptr<AdviceRule> (*make)(const ProcessReport&);
  bool speeds_up_kernels = false;
  bool removes_host_work = false;
};

// In the order in which they claim time: a specific cause before a general one.
constexpr NamedRule kRules[] = {
    {"slow_first_calls", make_rule<SlowFirstCalls>},
    {"allocation_in_loop", make_rule<AllocationInLoop>},
    {"unified_memory_faults", make_rule<UnifiedMemoryFaults>},
    {"pageable_copies", make_rule<PageableCopies>},
    {"scalar_reads", make_rule<ScalarReads>},
    {"tiny_copies", make_rule<TinyCopies>},
    {"needless_sync", make_rule<NeedlessSync>},
    {"launch_bound", make_rule<LaunchBound>},
    {.name = "idle_gaps", .make = make_rule<IdleGaps>, .removes_host_work = true},
    {"full_precision", make_rule<FullPrecision>, true},
    {"", make_rule<SampledKernels>, true},
    {"small_grid", make_rule<KernelRule<kSmallGrid>>, true},
    {"low_occupancy", make_rule<KernelRule<kLowOccupancy>>, true},
    {"local_memory", make_rule<KernelRule<kLocalMemory>>, true},
};

// A finding must save this much, and this share of the time after CUDA's start.
constexpr Nanoseconds kMinSaving = 500'000;
constexpr double kMinShare = 0.03;
constexpr double kNearlyAll = 0.95;

Nanoseconds min_saving(Nanoseconds whole) {
  return std::max(kMinSaving, share_of(whole, kMinShare));
}

std::string gpus_detail(const Breakdown& time) {
  if (time.kernels_by_gpu.size() < 2) return {};
  std::string detail;
  for (const auto& [id, busy] : time.kernels_by_gpu) {
    detail += fmt::format("{}{} on GPU {}", detail.empty() ? "" : ", ", format_time(busy), id);
  }
  return detail;
}

std::string idle_detail(const Breakdown& time) {
  if (time.kernels + time.copies == 0) return {};
  return fmt::format("{} before the first work, {} between, {} after the last",
                     format_time(time.idle_before_work),
                     format_time(time.idle - time.idle_before_work - time.idle_after_work),
                     format_time(time.idle_after_work));
}

std::vector<Part> parts_of(const Breakdown& time) {
  return {{"before_cuda", "Before CUDA", time.before_cuda},
          {"start_up", "CUDA start-up", time.start_up, time.start_up_detail},
          {"kernels", "Kernels", time.kernels, gpus_detail(time)},
          {"copies", "Copies not overlapped", time.copies},
          {"idle", "GPU idle", time.idle, idle_detail(time)}};
}

// One set of the rules, and the time that it saw.
struct Scope {
  std::size_t first_rule;
  Nanoseconds time;
  Nanoseconds threshold;
  const steps::Steps* steps = nullptr;  // if it is theirs
  bool is_start_up = false;
  Replay* replay = nullptr;  // it gets the claims of each rule that has a finding
};

void limit_kernel_saving(Finding& finding, Nanoseconds above_host, Nanoseconds on_path) {
  if (finding.saving > above_host) {
    finding.saving = above_host;
    finding.evidence.emplace_back(
        "The estimate stops where the host's launches would become the limit");
  }
  // A kernel's fault is reported even if fixing it would gain nothing yet.
  if (share_of(finding.saving, kNearlyAll) > on_path) {
    finding.saving = std::max<Nanoseconds>(on_path, 1);
    finding.evidence.emplace_back("The estimate stops where something else would hold the run up");
  }
}

void note_saving_alone(Finding& finding, Nanoseconds alone, const Scope& scope) {
  if (2 * alone >= finding.saving || finding.saving < scope.threshold) return;
  finding.evidence.push_back(
      fmt::format("Unless the other findings are fixed too, it saves only {}", format_time(alone)));
}

void add_joint_saving(Advice& advice, const Replay* replay) {
  if (advice.findings.size() < 2) return;
  Nanoseconds sum = 0;
  for (const Finding& finding : advice.findings) sum += finding.saving;
  advice.is_joint_replayed = replay != nullptr;
  // The replay also has the claims of kernels that are not listed, and a fix may remove more of the
  // host's work than its claims show.
  advice.joint_saving =
      replay != nullptr ? std::clamp(replay->saving(), advice.findings[0].saving, sum) : sum;
}

std::vector<Finding> findings_of(const AdviceRules& rules, const Breakdown& time,
                                 const stacks::Tree* tree, const Scope& scope) {
  // Work on several GPUs is only estimated to overlap, so the claims could exceed the wall time.
  Nanoseconds unclaimed = scope.time;
  // Faster kernels help only until the host cannot launch them any sooner.
  Nanoseconds above_host =
      scope.steps != nullptr ? saturating_sub(scope.time, time.host_time_in_steps) : scope.time;
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < std::size(kRules); ++index) {
    const AdviceRule& rule = *rules[scope.first_rule + index];
    std::vector<Finding> found = rule.kernel_findings(tree);
    if (std::optional<Finding> only = rule.finding()) found.push_back(std::move(*only));
    const Claims& claims = time.claims[scope.first_rule + index];
    Nanoseconds on_path = UINT64_MAX;
    if (scope.replay != nullptr && kRules[index].speeds_up_kernels && !found.empty())
      on_path = scope.replay->further_saving({&claims});
    const std::size_t earlier = findings.size();
    for (Finding& finding : found) {
      if (finding.rule.empty()) finding.rule = kRules[index].name;
      if (scope.steps != nullptr && kRules[index].removes_host_work)
        claim_from(above_host, finding.saving);
      const Nanoseconds claimed = finding.saving;
      if (kRules[index].speeds_up_kernels) limit_kernel_saving(finding, above_host, on_path);
      // Whoever samples a kernel wants to know its fault, however small its share.
      const bool is_wanted =
          !finding.kernel.empty() && finding.rule != kMemoryLimit.rule && !scope.is_start_up;
      if (std::min(finding.saving, unclaimed) < (is_wanted ? 1 : scope.threshold)) continue;
      finding.saving = claim_from(unclaimed, finding.saving);
      if (kRules[index].speeds_up_kernels) claim_from(above_host, finding.saving);
      claim_from(on_path, finding.saving);
      if (kRules[index].speeds_up_kernels && scope.replay != nullptr && found.size() == 1)
        note_saving_alone(finding, scope.replay->saving_alone({&claims}), scope);
      if (scope.steps != nullptr) finding.saving_per_step = scope.steps->per_step(finding.saving);
      for (Finding::Site& site : finding.sites)
        site.saving = share_of(finding.saving,
                               static_cast<double>(site.saving) / static_cast<double>(claimed));
      if (finding.kernel.empty()) claims.locate(finding, tree);
      const auto at =
          std::ranges::upper_bound(findings, finding.saving, std::greater(), &Finding::saving);
      findings.insert(at, std::move(finding));
    }
    if (scope.replay != nullptr && findings.size() > earlier)
      scope.replay->add({&claims, kRules[index].removes_host_work});
  }
  return findings;
}

std::string next_command_for(const ProcessReport& process, const Advice& advice,
                             const Breakdown& time) {
  if (!process.steps || process.steps->hottest.empty()) return {};
  const steps::Steps& found = *process.steps;
  const Nanoseconds whole = found.count != 0 ? found.total : time.after_start_up();
  if (!advice.findings.empty() && 2 * found.kernels < whole) return {};
  // Any part of the name selects it.
  std::string name = short_kernel_name(found.hottest[0].symbol);
  const auto is_in_word = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
  name.erase(std::ranges::find_if_not(name, is_in_word), name.end());
  name.resize(std::min<std::size_t>(name.size(), 22));
  const std::string options = fmt::format("gprof-lite --kernels ::{}:1 --roofline --explain", name);
  // It must fit on a line, to be copied.
  const bool fits = !process.command.empty() && options.size() + process.command.size() < 100;
  return options + ' ' + (fits ? process.command : "PROGRAM");
}

std::vector<std::string> notes_for(const ProcessReport& process, const Breakdown& time) {
  const auto has_untimed = [](const Row& row) { return row.untimed != 0; };
  const bool worked = time.kernels + time.copies != 0;
  const std::pair<bool, std::string_view> notes[] = {
      {!process.complete(),
       "The profile is incomplete, and work that it lacks counts as idle time."},
      {std::ranges::any_of(process.kernels, has_untimed) ||
           std::ranges::any_of(process.copies, has_untimed),
       "Work that has no timestamps counts as idle time, and is not analysed."},
      {!worked, "No GPU work was timed, so there is little to analyse."},
      {worked && !time.from_start && !process.is_steady,
       "Only the time in which tracing was on is counted."},
      {!process.run,
       "The profile is nvprof's, which has neither the program's start nor its use of local "
       "memory."},
      {worked && process.api_calls.empty(),
       "No API calls were traced, so waits, allocation and first calls are not analysed, and "
       "start-up lasts until the first GPU work."},
      {time.idle_in_waits >= min_saving(time.after_start_up()),
       "The host at times waited for a GPU that ran no work of this process. Another process may "
       "be sharing it."},
      {time.has_unknown_gpu,
       "A GPU's properties are missing, or it is newer than this build's occupancy calculator, so "
       "its kernels are not fully analysed."},
      {process.samples_lines,
       "Samples show the faults only of kernels with line information, and not all of them. "
       "--explain finds more."},
      {time.kernels_by_gpu.size() > 1,
       "With several GPUs, time is idle only when all of them are."},
  };
  std::vector<std::string> result;
  for (const auto& [applies, text] : notes) {
    if (applies) result.emplace_back(text);
  }
  return result;
}

}  // namespace

std::shared_ptr<const Advice> advise(const ProcessReport& process,
                                     const std::vector<Warning>& site_notes,
                                     const critical_path::Graph* graph) {
  if (!process.events) return nullptr;
  AdviceRules rules;
  const steps::Steps* found = process.loop();
  for (int sets = found != nullptr ? 2 : 1; sets > 0; --sets) {
    for (const NamedRule& rule : kRules) rules.push_back(rule.make(process));
  }
  const auto tree = process.stack_settings ? std::make_unique<stacks::Tree>() : nullptr;
  std::unique_ptr<Replay> replay;
  if (graph != nullptr && shows_all_waits(*graph)) {
    replay = std::make_unique<Replay>(
        *graph, process.steps && process.steps->framework != steps::Framework::none);
  }
  BreakdownBuilder builder(process, rules, tree.get(), replay != nullptr);
  process.events->replay(builder);
  const Breakdown time = builder.finish();

  Advice advice{.parts = parts_of(time), .notes = notes_for(process, time)};
  const Nanoseconds all = time.after_start_up();
  if (found != nullptr) {
    advice.findings =
        findings_of(rules, time, tree.get(),
                    {0, found->total, min_saving(found->total), found, false, replay.get()});
    advice.start_up = findings_of(
        rules, time, tree.get(),
        {std::size(kRules), saturating_sub(all, found->total), min_saving(all), nullptr, true});
  } else {
    advice.findings = findings_of(rules, time, tree.get(),
                                  {0, all, min_saving(all), nullptr, false, replay.get()});
  }
  if (process.steps) {
    for (Finding& finding : advice.findings) {
      reword_for(process.steps->framework, finding);
      if (found == nullptr) reword_as_one_off(finding);
    }
  }
  std::ranges::for_each(advice.start_up, reword_as_one_off);
  if (found != nullptr && 2 * found->kernels < time.kernels) {
    advice.notes.push_back(
        fmt::format("The steps have only {} of the {} in kernels. The summary has the rest.",
                    format_time(found->kernels), format_time(time.kernels)));
  }
  limit_kernel_findings(advice);
  add_joint_saving(advice, replay.get());
  advice.next_command = next_command_for(process, advice, time);
  for (const Warning& note : site_notes) advice.notes.push_back(note.message);
  if (!tree &&
      std::ranges::any_of(advice.findings, [](auto& each) { return each.sites.empty(); })) {
    advice.notes.emplace_back(
        "No call stacks were taken, so findings name no line. --stacks takes them while the "
        "program runs.");
  }
  for (const Part& part : advice.parts) advice.wall_time += part.time;
  return std::make_shared<const Advice>(std::move(advice));
}

}  // namespace gprof_lite::analysis::advice
