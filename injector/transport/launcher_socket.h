#pragma once

#include <sys/types.h>

#include "base/descriptor.h"
#include "trace/unreachable.h"

namespace gprof_lite::injector {

// Throws std::system_error, also if the listener is neither the owner nor this process's user.
Descriptor connect_to_launcher(const char* path, uid_t owner);

// False if no launcher heard it.
bool report_unreachable(trace::unreachable::Cause cause);

}  // namespace gprof_lite::injector
