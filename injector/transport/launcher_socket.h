#pragma once

#include <sys/types.h>

#include "base/descriptor.h"

namespace gprof_lite::injector {

// Throws std::system_error, also if the listener is neither the owner nor this process's user.
Descriptor connect_to_launcher(const char* path, uid_t owner);

}  // namespace gprof_lite::injector
