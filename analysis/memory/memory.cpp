#include "analysis/memory/memory.h"

#include <fmt/format.h>

#include <ranges>

#include "analysis/advice/format.h"
#include "analysis/memory/blocks.h"
#include "analysis/memory/diagnosis.h"
#include "analysis/memory/tables.h"
#include "base/text.h"

namespace gprof_lite::analysis::memory {
namespace {

std::string describe(const Amount& amount) {
  return advice::format_size(amount.bytes) + " in " + counted(amount.blocks, "block");
}

void warn_of(const Doubts& doubts, std::vector<Warning>& warnings) {
  if (doubts.from_before.blocks != 0) {
    warnings.push_back({"memory_limited",
                        fmt::format("The memory figures lack what was allocated while tracing was "
                                    "off: at least {}. A run with --memory follows it all.",
                                    describe(doubts.from_before))});
  }
  if (doubts.freed_unseen.blocks != 0) {
    warnings.push_back(
        {"memory_limited",
         fmt::format("The memory figures may be too high: {} had no record of being "
                     "freed, and counted until the same address was allocated again.",
                     describe(doubts.freed_unseen))});
  }
  for (const auto& [pool, amount] : doubts.opaque) {
    if (amount.bytes == 0) continue;
    warnings.push_back(
        {"memory_pool",
         fmt::format("{}'s allocator took {}. That counts as in use, at the lines that first "
                     "needed it: what happens inside, including running out, is not seen. {}",
                     pool->name, describe(amount), pool->remedy),
         false});
  }
}

void warn_of_refusals(const Report& report, std::vector<Warning>& warnings) {
  constexpr std::size_t kMaxWarnings = 3;
  for (const Area& area : report.areas) {
    for (const Refusal& each : area.refusals | std::views::reverse | std::views::take(kMaxWarnings))
      warnings.push_back(out_of_memory(each, area));
  }
}

}  // namespace

std::string Area::name() const {
  if (space == Space::device) return fmt::format("GPU {} memory", device);
  return space == Space::pinned ? "pinned memory" : "managed memory";
}

void analyse(ProcessReport& process) {
  const bool has_blocks = process.follows_memory();
  const bool is_whole = process.complete() && (!process.run || process.run->exit_status());
  const Survey found = survey(*process.events, process.loop());
  const auto report = std::make_shared<Report>();
  Blocks blocks(*report->tree, found, has_blocks);
  process.events->replay_only(has_blocks ? trace::kEventSet<trace::MemoryBlock, trace::MemoryUsage>
                                         : trace::kEventSet<trace::Allocation, trace::ApiCall>,
                              blocks);
  report->areas = blocks.finish();

  std::vector<Warning>& warnings = process.warnings;
  if (!has_blocks && report->areas.empty()) {
    warnings.push_back({"no_memory",
                        "The profile has no record of allocations. Give --memory with -o, when "
                        "running the program.",
                        false});
    return;
  }
  warn_of_refusals(*report, warnings);
  warn_of(blocks.doubts(), warnings);
  if (!has_blocks) {
    warnings.push_back({"memory_driver_only",
                        "The profile was saved without --memory, so it has only the driver's "
                        "blocks, while tracing was on. A framework's pool counts as in use.",
                        false});
  }
  const std::pair<bool, std::string_view> notes[] = {
      {report->areas.empty(), "The process allocated no memory through CUDA."},
      {!is_whole,
       "The records do not cover the whole process, so its peak may have been higher, and what is "
       "listed as never freed was only live when they end."},
      {!report->areas.empty() && process.loop() == nullptr,
       "No loop was found in the GPU's work, so memory that grows with each step was not looked "
       "for."},
      {process.loop() != nullptr && process.steps->count > process.steps->spans.size(),
       "Growth is measured over the first 100,000 steps."},
  };
  for (const auto& [applies, text] : notes) {
    if (applies) warnings.push_back({"memory_note", std::string(text), false});
  }
  std::ranges::copy(tables_of(*report, process), std::back_inserter(process.sections));
  process.memory = report;
}

}  // namespace gprof_lite::analysis::memory
