#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "injector/collectors/context.h"

namespace gprof_lite::injector::graphs {

// Finds the calls that may upload a graph, where tracing that is unsafe.
//
// If the thread's last traced work was a copy within the GPU, CUPTI 13.0 and 13.1 use that copy's
// freed record for the upload, and the GPU may fault. 12.8 and 13.2 do not; 12.9 is untried.
class Uploads {
 public:
  explicit Uploads(CollectorContext& context);

  // Once for each call, as it begins.
  [[nodiscard]] bool is_unsafe(ApiRole role, const CUpti_CallbackData& data);

 private:
  bool forget(CUgraphExec executable);

  const bool has_defect_;
  std::atomic<bool> any_unlaunched_{false};
  std::mutex mutex_;
  std::unordered_set<CUgraphExec> unlaunched_;
};

}  // namespace gprof_lite::injector::graphs
