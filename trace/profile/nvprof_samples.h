#pragma once

#include "trace/profile/loader.h"

namespace gprof_lite::trace::profile {

// Turns the PC samples that nvprof's -a pc_sampling saved into LineSamples.
void load_nvprof_samples(const DatabaseSchema& schema, StringReader& strings, Contents& contents);

}  // namespace gprof_lite::trace::profile
