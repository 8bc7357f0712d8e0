// The names of CUDA's API functions and errors, from the headers that this was built with.
#pragma once

#include <string_view>

#include "trace/events.h"

namespace gprof_lite::trace {

// CUPTI's name, such as "cudaMemcpy_ptds_v7000"; empty for an id that the table lacks.
// The text is null-terminated.
std::string_view callback_name(ApiFunction function);

// The name as programs write it: without the _vN, _ptsz and _ptds suffixes.
std::string_view plain_name(std::string_view callback_name);

// Such as "cudaErrorInvalidValue"; empty for a result that the table lacks.
std::string_view error_name(ApiLayer layer, std::uint32_t result);

}  // namespace gprof_lite::trace
