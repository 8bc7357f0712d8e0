#pragma once

#include "injector/collectors/nvtx/nvtx_collector.h"

namespace gprof_lite::injector {

// Wraps the function for NVTX: when memory runs out, it counts a dropped record and does not throw.
template <auto Function>
struct Guarded;
template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Guarded<Function> {
  // NOLINTNEXTLINE(bugprone-exception-escape): hook_nvtx has made the collector
  static Result call(Arguments... arguments) noexcept {
    try {
      return Function(arguments...);
    } catch (...) {
      NvtxCollector::instance().log().count_dropped();
      return Result();
    }
  }
};

}  // namespace gprof_lite::injector
