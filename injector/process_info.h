#pragma once

#include "injector/outbox.h"
#include "trace/events.h"

namespace gprof_lite::injector {

// Who this process is. Its names are interned in the outbox.
trace::ProcessStart describe_process(Outbox& outbox);

}  // namespace gprof_lite::injector
