#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace gprof_lite::analysis {

// Fits UTF-8 names into `width` bytes, at least 32, by putting "..." for parts of the long ones.
// Names that differed still differ.
std::vector<std::string> shorten(const std::vector<std::string>& names, std::size_t width);

}  // namespace gprof_lite::analysis
