#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "injector/collectors/stacks/interpreter.h"
#include "injector/collectors/stacks/raw_stacks.h"

namespace gprof_lite::injector::stacks {

// Turns Python frames into raw stacks, and remembers those that it has seen. For one thread.
//
// A code object may be freed, and another made at its address. So a remembered frame counts only if
// its code has the same version or, before 3.12, the same names and line table.
class PythonStacks {
 public:
  struct Found {
    StackId stack = trace::kNoStack;
    bool is_in_backward_call =
        false;  // its innermost frame is waiting for PyTorch's autograd engine
  };

  PythonStacks(const Interpreter& python, RawStacks& stacks) : python_(python), stacks_(stacks) {}

  // The state is the calling thread's.
  Found own(Address state);
  // These two read memory that may have been freed since, and find nothing if it has.
  Found of_thread(Address state);
  Found of_frames(std::span<const PythonFrame> innermost_first);

 private:
  // A string's characters as CPython stores them.
  struct Text {
    std::string bytes;
    std::size_t width = 1;
  };
  struct Place {
    Text file;
    Text function;
    int first_line;
    std::string line_table;  // as much as leads to the line
    std::uint32_t line;
    std::uint32_t version;
  };
  struct Stack {
    std::vector<PythonFrame> frames;
    std::vector<std::shared_ptr<const Place>> places;
    Found found;
  };

  template <class Memory>
  Found look_up();
  template <class Memory>
  std::shared_ptr<const Place> place_of(const PythonFrame& frame);
  template <class Memory>
  bool is_unchanged(const PythonFrame& frame, const Place& place) const;
  template <class Memory>
  std::pair<Address, std::size_t> characters(Address string, std::size_t& width) const;
  Found define(const Stack& stack, std::uint32_t left_out);

  const Interpreter& python_;
  RawStacks& stacks_;
  std::vector<PythonFrame> frames_;  // of the stack being looked up
  std::unordered_map<std::uint64_t, Stack> seen_;
  std::map<std::pair<Address, std::int32_t>, std::shared_ptr<const Place>> places_;
  std::size_t cached_bytes_ = 0;
};

}  // namespace gprof_lite::injector::stacks
