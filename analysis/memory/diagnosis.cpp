#include "analysis/memory/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/advice/format.h"
#include "analysis/memory/callers.h"

namespace gprof_lite::analysis::memory {
namespace {

using advice::format_size;
using trace::Allocator;

// More than any context and its code have been seen to take.
constexpr std::uint64_t kLargestContext = std::uint64_t{2} << 30;

// What might have made room, with its size.
struct Suspect {
  std::uint64_t bytes = 0;
  Diagnosis diagnosis;
};

std::uint64_t free_bytes(const Refusal& refusal) {
  if (!refusal.surroundings) return 0;
  return saturating_sub(
      refusal.surroundings->capacity,
      refusal.surroundings->outside + refusal.account.in_use() + refusal.account.cached);
}

// The driver rounds a framework's request up, and needs some room of its own.
bool is_over_own_limit(const Refusal& refusal) {
  constexpr std::uint64_t kSlack = 256 << 20;
  return is_framework(refusal.allocator) &&
         free_bytes(refusal) > saturating_add(refusal.bytes, kSlack);
}

Suspect leak(const Refusal& refusal) {
  if (refusal.growing.empty()) return {};
  std::uint64_t bytes = 0;
  for (const Growth& growth : refusal.growing) bytes += growth.bytes;
  const Growth& first = refusal.growing[0];
  const bool is_each_step = first.pause < 1.5;
  return {
      bytes,
      {"leak",
       fmt::format("a leak: {} grows by {} {}{}. {}", first.place->position(),
                   format_size(is_each_step ? first.per_step() : first.per_rise()),
                   is_each_step ? "a step" : fmt::format("every {:.0f} steps", first.pause),
                   first.bytes < bytes / 2 ? fmt::format(", and {} lines have grown by {} in all",
                                                         refusal.growing.size(), format_size(bytes))
                                           : "",
                   refusal.allocator == Allocator::pytorch
                       ? "A tensor that is kept also keeps the activations that it was computed "
                         "from: keep .detach() or .item(), or compute it under torch.no_grad()."
                       : "Free or reuse what is allocated there.")}};
}

Suspect unused_cache(const Refusal& refusal) {
  const std::string size = format_size(refusal.account.cached);
  if (refusal.allocator == Allocator::driver) {
    return {
        refusal.account.cached,
        {"cache", fmt::format("a cache: a pool keeps {} unused, and this request is not made to "
                              "that pool. First call torch.cuda.empty_cache(), CuPy's "
                              "free_all_blocks() or cudaMemPoolTrimTo.",
                              size)}};
  }
  return {refusal.account.cached,
          {"fragmentation",
           fmt::format("fragmentation: {} is cached and unused, but in pieces that cannot serve "
                       "the request. {}",
                       size,
                       refusal.allocator == Allocator::pytorch
                           ? "Try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
                           : "Allocate long-lived arrays first, or use fewer different sizes.")}};
}

Suspect other_process(const Refusal& refusal) {
  if (!refusal.surroundings || is_over_own_limit(refusal)) return {};
  const std::uint64_t outside = refusal.surroundings->outside;
  const std::optional<std::uint64_t> others = refusal.surroundings->other_processes;
  return {
      others.value_or(saturating_sub(outside, kLargestContext)),
      {"other_process",
       others ? fmt::format("another process: others hold {} of this GPU. nvidia-smi lists them.",
                            format_size(*others))
              : fmt::format("probably another process: {} of this GPU is in none of this "
                            "process's blocks. See nvidia-smi.",
                            format_size(outside))}};
}

}  // namespace

Diagnosis diagnose(const Refusal& refusal) {
  const std::uint64_t in_use = refusal.account.in_use();
  Diagnosis large{"large_request",
                  "one large request. Check how its size is computed, or do that work in parts, "
                  "such as a smaller batch."};
  if (refusal.bytes == 0)
    return {"unknown", "unknown, since the profile does not have the size of the request."};
  if (refusal.surroundings && refusal.bytes > refusal.surroundings->capacity) return large;
  const Suspect chief = std::ranges::max(
      {leak(refusal), unused_cache(refusal), other_process(refusal)}, {}, &Suspect::bytes);
  const std::uint64_t missing = is_over_own_limit(refusal)
                                    ? refusal.bytes
                                    : saturating_sub(refusal.bytes, free_bytes(refusal));
  const bool would_make_room = chief.bytes != 0 && chief.bytes >= missing;
  // Any full GPU has a little of each.
  if (would_make_room && chief.bytes >= in_use / 10) return chief.diagnosis;
  if (refusal.bytes >= in_use) return large;
  std::string text =
      "that the program holds about all there is. Make the largest holders smaller, with a smaller "
      "batch, narrower types or recomputation.";
  if (refusal.beyond_steps >= in_use / 10) {
    text += fmt::format(
        " A leak is not ruled out: {} came outside the steps of a main loop, where "
        "growth is not measured.",
        format_size(refusal.beyond_steps));
  }
  if (would_make_room) text += " This request would have fitted but for " + chief.diagnosis.text;
  return {"full", std::move(text)};
}

Warning out_of_memory(const Refusal& refusal, const Area& area) {
  constexpr std::size_t kNamedHolders = 3;
  std::string text = fmt::format(
      "Out of {}: {} was refused{}{}. {} was in use", area.name(),
      refusal.bytes != 0 ? "a request for " + format_size(refusal.bytes) : "a request",
      refusal.place->function != kWithoutStack ? " at " + refusal.place->position() : "",
      refusal.count > 1 ? fmt::format(" (the last of {} refusals there)", refusal.count) : "",
      format_size(refusal.account.in_use()));
  std::vector<std::string> holders;
  for (const Holder& holder : refusal.holders) {
    if (holders.size() < kNamedHolders)
      holders.push_back(format_size(holder.bytes) + " from " + holder.place->position());
  }
  if (!holders.empty()) text += fmt::format(": {}", fmt::join(holders, ", "));
  text += ". The cause is " + diagnose(refusal).text;
  if (is_over_own_limit(refusal)) {
    text += fmt::format(" The GPU still had {} free, so the limit was the framework's own: see {}.",
                        format_size(free_bytes(refusal)),
                        refusal.allocator == Allocator::pytorch
                            ? "set_per_process_memory_fraction"
                            : "set_limit and CUPY_GPU_MEMORY_LIMIT");
  }
  return {"out_of_memory", std::move(text), false};
}

}  // namespace gprof_lite::analysis::memory
