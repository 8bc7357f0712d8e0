#pragma once

#include <set>
#include <string>

#include "injector/collectors/context.h"
#include "injector/cubin.h"

namespace gprof_lite::injector {

// CUPTI traces no kernel that another kernel launches, so this reports the first launch of a kernel
// that has the code for that.
class ChildKernels {
 public:
  explicit ChildKernels(CollectorContext& context) {
    const auto on_load = [this, &context](CUpti_CallbackId, const CUpti_ResourceData& module) {
      for (const std::string_view name :
           Cubin(module).kernels_calling({"__cuda_syscall_cnpv2Launch", "__cuda_syscall_cnpLaunch",
                                          "cnpLaunch", "cnpv2Launch", "cudaLaunchDevice"})) {
        context.sender.post([this, name = std::string(name)](auto& events) {
          if (!reported_) parents_.insert(events.intern(name));
        });
      }
    };
    context.resource_handlers.push_back({{CUPTI_CBID_RESOURCE_MODULE_LOADED}, on_load});
  }

  // On the sender thread.
  void on_kernel(const char* name, EventQueue& events) {
    if (parents_.empty() || !parents_.contains(events.intern_pointer(name))) return;
    events.add_essential(trace::Problem{1, name, trace::ProblemKind::child_kernels});
    parents_.clear();
    reported_ = true;
  }

 private:
  std::set<trace::NameId> parents_;
  bool reported_ = false;
};

}  // namespace gprof_lite::injector
