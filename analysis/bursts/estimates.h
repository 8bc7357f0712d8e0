#pragma once

#include <memory>

#include "analysis/analysis.h"
#include "analysis/stacks/tree.h"

namespace gprof_lite::analysis::bursts {

// The code of the note that every sampled process has.
inline constexpr std::string_view kSampled = "sampled";

// Scales the bursts of --continuous up to the whole run. It is made when a stream turns out to be
// sampled, so that other runs do not pay for it. The caller adds each Frame to `stacks`.
std::unique_ptr<Analysis> make_estimates(const trace::BurstSettings& settings,
                                         std::shared_ptr<const stacks::Tree> stacks);

}  // namespace gprof_lite::analysis::bursts
