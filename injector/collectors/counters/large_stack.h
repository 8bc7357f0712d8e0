#pragma once

#include <functional>

namespace gprof_lite::injector::counters {

// Runs `work` on the calling thread, and on a stack of its own if little is left of the thread's.
// CUPTI's counter libraries need more than task runtimes and musl give a thread. It passes on what
// `work` throws.
void with_large_stack(const std::function<void()>& work);

}  // namespace gprof_lite::injector::counters
