#pragma once

#include <string>

#include "fake_cuda.h"

namespace stand_in {

// Plays a file that tests/recorder wrote, from CUDA's start-up on. Throws std::runtime_error.
void replay(const std::string& path, FakeCuda& fake);

}  // namespace stand_in
