#include "analysis/advice/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "analysis/names.h"
#include "base/text.h"
#include "base/units.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::size_t kMaxShortName = 64;

std::string three_digits(std::uint64_t value, Quantity kind) {
  const Scale& unit = scale_for(value, kind);
  const double number = static_cast<double>(value) * unit.factor;
  int decimals = 0;
  if (!unit.whole && number < 99.95) decimals = number < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f}{}", number, decimals, unit.suffix);
}

// The first word of the template arguments that is more than a number, a scope or a helper's name.
std::string_view wrapped_operation(std::string_view name) {
  constexpr std::string_view kWord =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::string_view kHelpers[] = {"anonymous",
                                           "namespace",
                                           "void",
                                           "float",
                                           "double",
                                           "BFloat16",
                                           "Half",
                                           "long",
                                           "int",
                                           "unsigned",
                                           "bool",
                                           "gpu_kernel_impl",
                                           "gpu_kernel_impl_nocast",
                                           "AUnaryFunctor",
                                           "BUnaryFunctor",
                                           "BinaryFunctor",
                                           "ReduceOp",
                                           "func_wrapper_t",
                                           "TensorListMetadata",
                                           "TensorListScalarListMetadata",
                                           "FusedOptimizerTensorListMetadata"};
  name.remove_prefix(std::min(name.size(), name.find('<')));
  while (!name.empty()) {
    name.remove_prefix(std::min(name.size(), name.find_first_of(kWord)));
    const std::string_view word = name.substr(0, name.find_first_not_of(kWord));
    name.remove_prefix(word.size());
    if (!word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
        !name.starts_with("::") && std::ranges::count(kHelpers, word) == 0) {
      return word;
    }
  }
  return {};
}

}  // namespace

std::string format_time(trace::Nanoseconds time) { return three_digits(time, Quantity::time); }
std::string format_size(std::uint64_t bytes) { return three_digits(bytes, Quantity::size); }

std::string format_rate(double bytes_per_nanosecond) {
  return fmt::format("{:.1f}GB/s", bytes_per_nanosecond * 1e9 * 0x1p-30);
}

std::string short_name(std::string_view name) {
  return shorten({std::string(name)}, kMaxShortName).front();
}

std::string short_kernel_name(std::string_view symbol) {
  const std::string full = kernel_name(std::string(symbol), true);
  const std::string scoped = bare_function(full);
  const std::string name = scoped.substr(scoped.rfind(':') + 1);
  // These only wrap the operation, which is named in their template arguments.
  const bool wraps = contains_any(scoped, {"elementwise_kernel", "cutlass::Kernel", "reduce_kernel",
                                           "multi_tensor_apply_kernel"});
  const std::string_view inner = wraps ? wrapped_operation(full) : "";
  if (inner.starts_with("cutlass")) return short_name(inner);
  return short_name(inner.empty() ? name : fmt::format("{} ({})", name, inner));
}

}  // namespace gprof_lite::analysis::advice
