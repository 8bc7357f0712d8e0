// Follows the caching allocators of PyTorch and CuPy. Each of these is called when libraries have
// been loaded, from one thread at a time, until it returns true. The log must last for ever.
#pragma once

#include "injector/collectors/memory/block_log.h"

namespace gprof_lite::injector::memory {

bool attach_to_pytorch(BlockLog& log);
bool attach_to_cupy(BlockLog& log);

}  // namespace gprof_lite::injector::memory
