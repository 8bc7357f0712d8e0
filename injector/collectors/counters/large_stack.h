#pragma once

#include <functional>
#include <optional>

namespace gprof_lite::injector::counters {

// The bytes left of the calling thread's stack. None on a fiber's, whose size is unknown.
std::optional<std::size_t> stack_left();

// Runs `work` on the calling thread, and on a stack of its own if little is left of the thread's.
// CUPTI's counter libraries need more than task runtimes and musl give a thread. It passes on what
// `work` throws.
void with_large_stack(const std::function<void()>& work);

}  // namespace gprof_lite::injector::counters
