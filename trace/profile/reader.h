// Reads a saved profile: nvprof's SQLite database, of versions 8 to 28, with or without our tables.
#pragma once

#include <memory>
#include <string>

#include "trace/profile/error.h"
#include "trace/quota.h"
#include "trace/stream.h"

namespace gprof_lite::trace {

// The file is untrusted and is never changed. This and the source's functions throw ProfileError
// when it cannot be read or exceeds the limits; minor damage becomes Problem events.
//
// Every replay has a ProcessStart. A profile of ours has a ProcessEnd, RunEnd, DriverReady and
// Windows only if the live run had. One that nvprof wrote gets a DriverReady, an open Window and a
// ProcessEnd, as a complete live run has.
//
// The tables are read and sorted here, once, so a replay costs little. What does not fit in a few
// tens of megabytes goes to an unnamed file in $TMPDIR.
std::unique_ptr<EventSource> open_profile(const std::string& path, const Limits& limits = {});

}  // namespace gprof_lite::trace
