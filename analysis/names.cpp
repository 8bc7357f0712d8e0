#include "analysis/names.h"

#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "trace/api_names.h"

// The demangler behind __cxa_demangle, which passes its text to a callback. Only the static C++
// runtime exports it, and that is the one in gprof-lite.
[[gnu::weak]] int demangle_with_callback(const char* symbol,
                                         void (*take)(const char*, std::size_t, void*),
                                         void* context) asm("__gcclibcxx_demangle_callback");

namespace gprof_lite::analysis {
namespace {

// Back references let a symbol of 300 bytes expand to terabytes of text.
constexpr std::size_t kLongestDemangled = std::size_t{256} << 10;

// The demangler allocates nothing, so an exception may safely pass through it.
void append_piece(const char* piece, std::size_t size, void* text) {
  if (static_cast<std::string*>(text)->append(piece, size).size() > kLongestDemangled) {
    throw std::length_error("demangled name");
  }
}

std::string demangle_within_limit(const std::string& symbol) {
  try {
    std::string text;
    return demangle_with_callback(symbol.c_str(), append_piece, &text) == 0 ? text : symbol;
  } catch (const std::length_error&) {
    return symbol;
  }
}

}  // namespace

std::string copy_name(trace::CopyKind kind) {
  constexpr std::array kDirections = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                      "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
  return fmt::format("[CUDA memcpy {}]", kDirections.at(static_cast<std::size_t>(kind)));
}

std::string unified_memory_name(trace::UnifiedMemoryKind kind) {
  constexpr std::array kKinds = {"",
                                 "Memcpy HtoD",
                                 "Memcpy DtoH",
                                 "CPU page faults",
                                 "GPU page faults",
                                 "page thrash",
                                 "page throttle",
                                 "remote map",
                                 "Memcpy DtoD"};
  return fmt::format("[Unified Memory {}]", kKinds.at(static_cast<std::size_t>(kind)));
}

std::string gpu_uuid(std::span<const std::uint8_t, 16> uuid) {
  if (std::ranges::max(uuid) == 0) return "";
  const auto part = [uuid](std::size_t first, std::size_t bytes) {
    return fmt::format("{:02x}", fmt::join(uuid.subspan(first, bytes), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2),
                     part(10, 6));
}

std::string_view memory_word(trace::MemoryKind kind) {
  constexpr std::array kWords = {"",      "pageable", "pinned",        "device",
                                 "array", "managed",  "device_static", "managed_static"};
  return kWords.at(static_cast<std::size_t>(kind));
}

std::string demangle(const std::string& symbol) {
  // The demangler also reads bare types, and would turn a C kernel named "f" into "float".
  if (!symbol.starts_with("_Z")) return symbol;
  if (&demangle_with_callback != nullptr) return demangle_within_limit(symbol);
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : symbol;
}

std::string bare_function(std::string_view demangled) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  constexpr std::string_view kOperator = "operator";
  std::string name;
  int depth = 0;
  bool after_parameters = false;
  for (std::string_view rest = demangled; !rest.empty();) {
    const char next = rest.front();
    std::size_t kept = 0;
    if (depth == 0 && rest.starts_with(kAnonymous)) {
      kept = kAnonymous.size();
    } else if (depth == 0 && name.ends_with(kOperator) && next != ':' && std::isalnum(next) == 0 &&
               next != '_' && (name == kOperator || name.ends_with("::operator"))) {
      kept = next == ' ' ? rest.find('(') : rest.find_first_of("( ", 1);
    } else if (depth == 0 && rest.starts_with("{lambda")) {
      name += "{lambda}";
      ++depth;
    } else if (next == '<' || next == '(' || next == '[' || next == '{') {
      ++depth;
    } else if (next == '>' || next == ')' || next == ']' || next == '}') {
      after_parameters = --depth == 0 && next == ')';
    } else if (depth == 0 && next == ' ') {
      // What follows is a qualifier such as const, or else what came was the return type.
      if (after_parameters && (rest.starts_with(" const") || rest.starts_with(" &"))) {
        rest.remove_prefix(std::min(rest.size(), rest.find(':')) - 1);
      } else if (!rest.starts_with(" <") && !rest.starts_with(" [")) {
        name.clear();
      }
    } else if (depth == 0) {
      kept = 1;
    }
    name += rest.substr(0, kept);
    rest.remove_prefix(std::clamp<std::size_t>(kept, 1, rest.size()));
  }
  return depth == 0 && !name.empty() ? name : std::string(demangled);
}

std::string kernel_name(const std::string& symbol, bool demangled) {
  return std::string(or_unnamed(demangled ? demangle(symbol) : symbol));
}

std::string api_name(trace::ApiFunction function, std::string_view callback_name) {
  if (!callback_name.empty()) return std::string(trace::plain_name(callback_name));
  return fmt::format("[{} API call {}]",
                     function.layer == trace::ApiLayer::runtime ? "runtime" : "driver",
                     function.id);
}

}  // namespace gprof_lite::analysis
