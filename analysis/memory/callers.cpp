#include "analysis/memory/callers.h"

#include "analysis/advice/format.h"
#include "base/text.h"

namespace gprof_lite::analysis::memory {

using stacks::kNoStack;

const Callers::Caller& Callers::of(trace::StackId stack) {
  const auto [known, is_new] = known_.try_emplace(stack);
  Caller& caller = known->second;
  if (!is_new) return caller;
  const trace::StackId site = tree_[stack].site;
  for (trace::StackId at = stack; at != site && caller.pool == nullptr; at = tree_[at].caller) {
    const std::string& library = tree_[at].place->library;
    caller.is_library =
        contains_any(library, {"/libcublas", "/libcudnn", "/libcufft", "/libcurand", "/libcusolver",
                               "/libcusparse", "/libcutensor", "/libnccl", "/libnvshmem"});
    if (caller.is_library) break;
    for (const Pool& pool : kPools) {
      if (library.find(pool.library) != std::string::npos) caller.pool = &pool;
    }
  }
  // A line has a frame for each of its calls, and the tree keeps one of equal places.
  stacks::Place place = site != kNoStack ? *tree_[site].place : tree_.place_outside(stack);
  if (place.line != 0) place.address = 0;
  if (place.position().empty())
    place =
        tree_[stack].depth == 1 ? *tree_[stack].place : stacks::Place{.function = kWithoutStack};
  caller.place = tree_[tree_.child(kNoStack, place)].place;
  return caller;
}

trace::StackId Callers::for_size(std::uint64_t bytes) {
  constexpr std::size_t kMaxSizes = 1 << 12;
  if (by_size_.size() == kMaxSizes && !by_size_.contains(bytes)) return kNoStack;
  trace::StackId& stack = by_size_[bytes];
  if (stack == kNoStack) {
    stack = tree_.child(kNoStack,
                        {trace::FrameKind::note, "[blocks of " + advice::format_size(bytes) + "]"});
  }
  return stack;
}

}  // namespace gprof_lite::analysis::memory
