#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/name_table.h"

namespace gprof_lite::analysis::stacks {

using trace::FrameKind;
using trace::kNoStack;
using trace::StackId;

// A function and a line in it, or a note. What is unknown is empty or 0.
struct Place {
  FrameKind kind = FrameKind::library;
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string source;
  std::string library;  // empty in Python
  std::uint64_t address = 0;
  bool is_gpu_work = false;  // a kernel or a copy, below the call that queued it

  auto operator<=>(const Place&) const = default;

  // The function, or else its library and offset.
  [[nodiscard]] std::string name() const;
  // "train.py:27", or else the name.
  [[nodiscard]] std::string position() const;
  // The position, and then the text of the line or else its function.
  [[nodiscard]] std::string label() const;
};

// A process's call stacks: those of its profile, and those that are made by joining them. Adding
// one again gives the same id, so several replays can share a tree.
class Tree {
 public:
  struct Node {
    const Place* place;
    StackId caller;
    std::uint32_t depth;
    // The innermost frames of the user's own code and of an operator, at or above this one.
    StackId site;
    StackId operation;
    FrameKind pass;  // backward, unmatched_backward, or else library
  };

  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  void add(const trace::Frame& frame, const NameTable& names);
  // Our id for one in an event. kNoStack if its Frame is missing.
  [[nodiscard]] StackId find(StackId in_event) const {
    return in_event < by_event_id_.size() ? by_event_id_[in_event] : kNoStack;
  }

  // These two return the caller once the tree is full.
  StackId child(StackId caller, const Place& place);
  // Appends the frames of `inner` that lie below `from`.
  StackId join(StackId outer, StackId inner, StackId from = kNoStack);
  [[nodiscard]] StackId common_caller(StackId left, StackId right) const;

  // kNoStack is the root, whose place is empty. A caller's id is below those of its callees.
  [[nodiscard]] const Node& operator[](StackId stack) const { return nodes_[stack]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  // For a stack without a site: its innermost Python frame, or else the library that called CUDA.
  [[nodiscard]] Place place_outside(StackId stack) const;
  // The outermost first.
  [[nodiscard]] std::vector<StackId> path(StackId stack, StackId from = kNoStack) const;

 private:
  StackId child(StackId caller, const Place* place);

  std::set<Place> places_{Place{}};
  std::vector<Node> nodes_{{&*places_.begin()}};
  std::map<std::pair<StackId, const Place*>, StackId> children_;
  std::vector<StackId> by_event_id_;
};

}  // namespace gprof_lite::analysis::stacks
