// Reads a saved profile: nvprof's SQLite database, of versions 8 to 28, with our own tables or not.
#pragma once

#include <memory>
#include <string>

#include "trace/profile/error.h"
#include "trace/stream.h"

namespace gprof_lite::trace {

// The file is untrusted and is never changed. This and the source's functions throw ProfileError
// when it cannot be read; lesser damage becomes Problem events.
//
// Every replay has a ProcessStart and a ProcessEnd. A profile that nvprof wrote also gets a
// DriverReady and an open Window, as a whole live run has.
std::unique_ptr<EventSource> open_profile(const std::string& path);

}  // namespace gprof_lite::trace
