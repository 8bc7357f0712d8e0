// Advice on kernels, from their hardware counters.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "analysis/advice/advice.h"

namespace gprof_lite::analysis::advice {

// The metrics that the rules read.
std::span<const std::string_view> explaining_metrics();

// It has no breakdown of the wall time, which a replay distorts.
std::shared_ptr<const Advice> advise_from_counters(const ProcessReport& process);

}  // namespace gprof_lite::analysis::advice
