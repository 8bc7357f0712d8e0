#include "reporters/names.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "trace/api_names.h"

namespace gprof_lite::reporters {

std::string copy_name(trace::CopyKind kind) {
  constexpr std::array kDirections = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                      "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
  return fmt::format("[CUDA memcpy {}]", kDirections.at(static_cast<std::size_t>(kind)));
}

std::string demangle(const std::string& symbol) {
  // The demangler also reads bare types, and would turn a C kernel named "f" into "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : symbol;
}

std::string api_name(trace::ApiFunction function, std::string_view callback_name) {
  if (!callback_name.empty()) return std::string(trace::plain_name(callback_name));
  return fmt::format("[{} API call {}]",
                     function.layer == trace::ApiLayer::runtime ? "runtime" : "driver",
                     function.id);
}

}  // namespace gprof_lite::reporters
