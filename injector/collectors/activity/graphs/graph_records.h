#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "injector/collectors/activity/graphs/launches.h"
#include "injector/collectors/activity/graphs/queries.h"
#include "injector/collectors/context.h"

namespace gprof_lite::injector::graphs {

// Repairs CUPTI's records of the work in graphs, from what the program's calls show. It does next
// to nothing until the program unloads a module or makes a conditional node.
class GraphRecords {
 public:
  explicit GraphRecords(CollectorContext& context);

  // The rest runs on the sender thread. None if the record's own name is right, or may be.
  std::optional<trace::NameId> name_of(const CUpti_ActivityKernel9& record, EventQueue& events);
  Launches& launches() { return launches_; }
  // Reports the kernels whose names may be wrong.
  void report(EventQueue& events);

 private:
  // On the program's threads.
  void on_unload(const CUpti_ResourceData& module);
  void on_clone(const CUpti_ResourceData& resource);
  void on_instantiated(const CUpti_CallbackData& data);
  void on_updated(const CUpti_CallbackData& data);
  void on_destroying(CUgraphExec executable);
  void on_launch(const DriverCall& call);

  CollectorContext& context_;
  const Queries queries_{context_.cupti.library};
  std::atomic<bool> saw_unload_{false};

  std::mutex mutex_;  // guards these two, and no call is made under it
  // For each thread that is instantiating a graph: the executable's nodes by the graph's.
  std::unordered_map<pthread_t, std::unordered_map<std::uint64_t, std::uint64_t>> clones_;
  std::unordered_map<CUgraphExec, Launches::Launch> executables_;

  NodeNames names_;
  Launches launches_;
  bool checks_names_ = false;
  std::uint64_t uncertain_names_ = 0;
};

}  // namespace gprof_lite::injector::graphs
