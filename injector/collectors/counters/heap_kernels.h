#pragma once

#include <mutex>
#include <set>
#include <string>

#include "injector/cubin.h"

namespace gprof_lite::injector::counters {

// The kernels that call malloc or free. CUPTI does not restore the device's heap between passes, so
// a replay would leak their blocks or free them twice. From any thread.
class HeapKernels {
 public:
  void on_module_loaded(const CUpti_ResourceData& module) {
    const auto names =
        Cubin(module).kernels_calling({"malloc", "free", "__nv_aligned_device_malloc"});
    const std::scoped_lock lock(mutex_);
    for (const std::string_view name : names) names_.emplace(name);
  }

  // As the driver's launch begins.
  bool contains(const CUpti_CallbackData& launch) {
    // The launch of a CUkernel would load its module only later.
    CUfunction function = launched_function(launch);
    if (int threads = 0; get_attribute_ != nullptr && get_function_ != nullptr &&
                         get_attribute_(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                        function) != CUDA_SUCCESS) {
      get_function_(&function, reinterpret_cast<CUkernel>(function));
    }
    const std::scoped_lock lock(mutex_);
    return names_.contains(launch.symbolName);
  }

 private:
  decltype(&cuFuncGetAttribute) get_attribute_ = driver_function("cuFuncGetAttribute");
  decltype(&cuKernelGetFunction) get_function_ = driver_function("cuKernelGetFunction");
  std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
};

}  // namespace gprof_lite::injector::counters
