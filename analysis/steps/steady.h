#pragma once

#include <memory>

#include "analysis/steps/steps.h"

namespace gprof_lite::analysis::steps {

// The same events as if tracing had been on only for the steady steps, of which there must be some.
// The host runs ahead of the GPU, so its part begins once it has queued the last work before them.
std::shared_ptr<trace::EventSource> only_steady(std::shared_ptr<trace::EventSource> events,
                                                const Steps& steps);

}  // namespace gprof_lite::analysis::steps
