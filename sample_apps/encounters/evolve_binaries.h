#pragma once

#include "encounters/model.h"

namespace samples {

// Starts evolving `count` binaries in device memory by `steps` steps. `count` must be positive.
void launch_evolve_binaries(Binary* binaries, int count, const Perturbers& perturbers, int steps);

}  // namespace samples
