#pragma once

#include "injector/cupti.h"

namespace gprof_lite::injector::counters {

// What CUPTI would have recorded of a launch that ran while kernels were not traced, except its
// name, its device and stream, and its times. Call it as the driver's launch returns.
CUpti_ActivityKernel9 record_of_launch(const CUpti_CallbackData& launch,
                                       const FunctionAttributes& attributes);

}  // namespace gprof_lite::injector::counters
