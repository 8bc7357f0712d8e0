#include "trace/api_names.h"

#include <algorithm>
#include <span>

namespace gprof_lite::trace {
namespace {

struct Entry {
  std::uint16_t id;
  const char* name;
};

// In order of id, as in the headers.
constexpr Entry kRuntime[] = {
#include "runtime_names.inc"
};
constexpr Entry kDriver[] = {
#include "driver_names.inc"
};
static_assert(std::ranges::is_sorted(kRuntime, {}, &Entry::id));
static_assert(std::ranges::is_sorted(kDriver, {}, &Entry::id));

constexpr Entry kRuntimeErrors[] = {
#include "runtime_errors.inc"
};
constexpr Entry kDriverErrors[] = {
#include "driver_errors.inc"
};

using Table = std::span<const Entry>;

bool is_suffix(std::string_view word) {
  const bool version = word.size() > 1 && word[0] == 'v' &&
                       word.find_first_not_of("0123456789", 1) == std::string_view::npos;
  return version || word == "ptsz" || word == "ptds";
}

}  // namespace

std::string_view callback_name(ApiFunction function) {
  const Table table = function.layer == ApiLayer::runtime ? Table(kRuntime) : Table(kDriver);
  const auto entry = std::ranges::lower_bound(table, function.id, {}, &Entry::id);
  return entry != table.end() && entry->id == function.id ? entry->name : "";
}

std::string_view error_name(ApiLayer layer, std::uint32_t result) {
  const Table table = layer == ApiLayer::runtime ? Table(kRuntimeErrors) : Table(kDriverErrors);
  const auto entry = std::ranges::find(table, result, &Entry::id);
  return entry != table.end() ? entry->name : "";
}

std::string_view plain_name(std::string_view callback_name) {
  for (;;) {
    const std::size_t cut = callback_name.rfind('_');
    if (cut == std::string_view::npos || !is_suffix(callback_name.substr(cut + 1))) {
      return callback_name;
    }
    callback_name = callback_name.substr(0, cut);
  }
}

}  // namespace gprof_lite::trace
