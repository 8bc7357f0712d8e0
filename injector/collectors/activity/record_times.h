#pragma once

#include <cupti.h>

#include "trace/events.h"

namespace gprof_lite::injector {

// Adds `offset` to each time that the record has.
void shift_times(CUpti_Activity& record, trace::Nanoseconds offset);

}  // namespace gprof_lite::injector
