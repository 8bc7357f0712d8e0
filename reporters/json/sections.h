// The sections that a process and the merged result have in common.
#pragma once

#include "reporters/json/values.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::json {

std::string to_json(const advice::Advice& advice);
void add_times(const Row& row, Json& object);
Json kernel_row(const Row& row, const Style& style);
Json copy_row(const Row& row);
Json api_call_row(const Row& row);
Json devices(const std::map<std::uint32_t, std::string>& models);
Json unified_memory(const std::optional<UnifiedMemoryStatistics>& statistics);

// Hands `take` each of the three tables of `source`: its key, its rows, and what makes an object of
// one.
void for_each_table(const auto& source, const Style& style, const auto& take) {
  take("kernels", source.kernels, [&style](const Row& row) { return kernel_row(row, style); });
  take("copies", source.copies, copy_row);
  take("api_calls", source.api_calls, api_call_row);
}

}  // namespace gprof_lite::reporters::json
