#pragma once

#include <memory>

#include "analysis/analysis.h"

namespace gprof_lite::analysis::bursts {

// The code of the note that every sampled process has.
inline constexpr std::string_view kSampled = "sampled";

// Scales the bursts of --continuous up to the whole run. It is made when a stream turns out to be
// sampled, so that other runs do not pay for it.
std::unique_ptr<Analysis> make_estimates(const trace::BurstSettings& settings);

}  // namespace gprof_lite::analysis::bursts
