// The tables of --stacks. A site is the innermost frame of the user's own code.
#pragma once

#include "analysis/stacks/profile.h"

namespace gprof_lite::analysis::stacks {

inline constexpr std::string_view kCallSites = "call_sites";
inline constexpr std::string_view kOtherSites = "other_sites";
inline constexpr std::string_view kOperators = "operators";
inline constexpr std::string_view kLaunchedBy = "launched_by";

Sections site_sections(const Profile& profile);

// What a reader of the sites must know about how they were found.
std::vector<Warning> site_notes(const Profile& profile);
// For a report that asks for stacks or samples which its process did not take.
Warning no_stacks(std::string_view option);

}  // namespace gprof_lite::analysis::stacks
