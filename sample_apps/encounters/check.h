#pragma once

#include <cstddef>
#include <span>

#include "encounters/model.h"

namespace samples {

struct Replays {
  std::size_t total = 0;
  std::size_t matching = 0;
};

// Checks one launch, which turned `before` into `after`: every orbit must be a possible one, and a
// sample of binaries is replayed on the CPU. Throws CheckFailure.
Replays check_launch(std::span<const Binary> before, std::span<const Binary> after,
                     const Perturbers& perturbers, int steps);

}  // namespace samples
