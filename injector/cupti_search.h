#pragma once

namespace gprof_lite::injector {

// Returns a handle to CUPTI: a copy that the program has already mapped, else the one that
// GPROF_LITE_CUPTI names, else the newest that suits the driver. Throws TracingError.
void* open_cupti();

}  // namespace gprof_lite::injector
