#pragma once

#include <unordered_map>

#include "analysis/stacks/tree.h"

namespace gprof_lite::analysis::memory {

// An allocator that takes large blocks from the driver, and hands out parts of them.
struct Pool {
  std::string_view name;
  std::string_view library;  // a part of its path
  std::string_view remedy;   // for a report that cannot see inside it
};
inline constexpr Pool kPools[] = {
    {"PyTorch", "/libc10_cuda.so", "This release of PyTorch does not report its tensors."},
    {"CuPy", "/cupy_backends/",
     "Its arrays are seen only in its default kind of pool, and once the main thread has used it: "
     "make one there before starting threads."},
    {"JAX", "xla_cuda_plugin", "--async-allocator shows each buffer."},
    {"TensorFlow", "/libtensorflow", "--async-allocator shows each buffer."},
    {"RMM", "/librmm", "Its CudaAsyncMemoryResource shows each buffer."},
};
inline constexpr const Pool* kPyTorch = &kPools[0];
inline constexpr const Pool* kCuPy = &kPools[1];

inline constexpr const char* kWithoutStack = "[no stack]";

// Who made an allocation, by its stack.
class Callers {
 public:
  struct Caller {
    const stacks::Place* place;  // the same for all stacks of a line
    const Pool* pool;            // null if it is none
    bool is_library;             // one of NVIDIA's
  };

  explicit Callers(stacks::Tree& tree) : tree_(tree) {}

  const Caller& of(trace::StackId stack);
  // In place of a stack that was not taken.
  trace::StackId for_size(std::uint64_t bytes);

 private:
  stacks::Tree& tree_;
  std::unordered_map<trace::StackId, Caller> known_;
  std::unordered_map<std::uint64_t, trace::StackId> by_size_;
};

}  // namespace gprof_lite::analysis::memory
