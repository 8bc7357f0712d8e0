// What the names of kernels say about them.
#pragma once

#include <cstdint>
#include <string_view>

namespace gprof_lite::analysis::steps {

enum class KernelKind : std::uint8_t {
  matrix,
  attention,
  convolution,
  elementwise,
  reduction,
  communication,
  other,
};
inline constexpr std::string_view kKernelKinds[] = {
    "matrix", "attention", "convolution", "elementwise", "reduction", "communication", "other"};

// A later one outranks an earlier one, whose libraries it may use.
enum class Framework : std::uint8_t { none, cupy, numba, jax, pytorch };

// Each takes a symbol, mangled or not.
KernelKind kind_of(std::string_view symbol);
Framework framework_of(std::string_view symbol);
bool is_optimizer(std::string_view symbol);
// One that only XLA's autotuner runs.
bool is_autotuning(std::string_view symbol);
// Matrix work in float32 that does not use tensor cores.
bool is_full_precision(std::string_view symbol);

}  // namespace gprof_lite::analysis::steps
