#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "injector/collectors/api/api_table.h"
#include "injector/transport/sender_thread.h"

namespace gprof_lite::injector {

// Tracks whether each CUDA graph's launch must produce a record, and warns when CUPTI will not
// count all of its kernels. On the program's threads. A graph may be built on one thread and
// launched on another, so this takes a lock, but only in graph calls.
class GraphTracker {
 public:
  GraphTracker(SenderThread& sender, std::uint32_t cupti_version)
      : sender_(sender), cupti_version_(cupti_version) {}

  // CUPTI does not give a new node's type, so the caller says whether a launch made it.
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource, bool by_launch);

  // When a driver call that builds a graph, or makes or destroys an executable one, has succeeded.
  void on_change(ApiRole role, const CUpti_CallbackData& data);

  // When a launch, of either layer, has succeeded in a window. True if it must run a kernel.
  bool on_launch(const CUpti_CallbackData& data);

 private:
  struct Contents {
    bool has_kernel = false;
    bool has_condition = false;
  };

  void warn_once(bool& warned, const char* cause);

  SenderThread& sender_;
  const std::uint32_t cupti_version_;
  std::mutex mutex_;
  std::unordered_map<CUgraph, Contents> graphs_;
  std::unordered_map<CUgraphExec, Contents> executables_;
  bool nodes_may_be_gone_ = false;
  bool warned_of_conditions_ = false;
  bool warned_of_device_launch_ = false;
};

}  // namespace gprof_lite::injector
