#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "injector/collectors/stacks/modules.h"

namespace gprof_lite::injector::stacks {

// Turns the calling thread's native frames into raw stacks. For one thread.
//
// Unwinding takes half a microsecond a frame, so each stack is unwound once. That shows where on
// the thread's stack each return address lies. Later calls compare those words with the ones seen
// before, in a trie whose edges are return addresses.
class NativeStacks {
 public:
  NativeStacks(RawStacks& stacks, Modules& modules) : stacks_(stacks), modules_(modules) {}

  // From the caller of the injector outwards, up to the first frame inside `stop`.
  StackId own(Modules::Range stop, const char* kernel);

 private:
  // A path through the trie lies in consecutive steps until it meets one that differs.
  struct Step {
    Address slot;   // 0 after the last frame
    Address value;  // the return address in it; or else the stack's id
  };
  struct EdgeHash {
    std::size_t operator()(const std::pair<Address, Address>& edge) const {
      return Digest().add(edge.first).add(edge.second).value();
    }
  };
  struct Unwound;

  StackId define(std::vector<Address> innermost_first, const char* kernel);
  void remember(std::pair<Address, Address> edge, std::span<const Step> path, StackId stack);

  RawStacks& stacks_;
  Modules& modules_;
  Modules::Range injector_;
  std::vector<Step> steps_;
  // From (a step's index, another value than its own), or (a frame address, `stop`) for a root.
  std::unordered_map<std::pair<Address, Address>, std::size_t, EdgeHash> branches_;
  std::uint64_t unloads_ = 0;
};

}  // namespace gprof_lite::injector::stacks
