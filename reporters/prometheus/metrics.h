// Prometheus's text format, version 0.0.4.
#pragma once

#include <string>
#include <string_view>

#include "analysis/bursts/counters.h"

namespace gprof_lite::reporters::prometheus {

inline constexpr std::string_view kSignature = "# HELP gprof_lite_";
inline constexpr const char* kContentType = "text/plain; version=0.0.4; charset=utf-8";

std::string metrics_text(const analysis::bursts::Counters& counters);

}  // namespace gprof_lite::reporters::prometheus
