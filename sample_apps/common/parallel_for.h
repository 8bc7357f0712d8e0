#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace samples {

inline std::size_t cpu_threads() { return std::max(1U, std::thread::hardware_concurrency()); }

// Calls body(0) to body(count - 1) on all cores and waits for them. `body` must not throw.
template <typename Body>
void parallel_for(std::size_t count, const Body& body) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::min(count, cpu_threads()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < count; i = next++) {
        body(i);
      }
    });
  }
}

}  // namespace samples
