#include "launcher/process/machine.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/warnings.h"

namespace gprof_lite::launcher {
namespace {

// Linux, WSL and Jetson. Asking the driver instead would cost a start-up of CUDA.
constexpr const char* kGpuDeviceFiles[] = {"/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"};

}  // namespace

analysis::Warning why_nothing_connected() {
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return analysis::warnings::no_driver();
  const bool has_gpu = std::ranges::any_of(
      kGpuDeviceFiles, [](const char* path) { return access(path, F_OK) == 0; });
  return has_gpu ? analysis::warnings::cuda_never_started() : analysis::warnings::no_gpu();
}

analysis::Warning why_nothing_connected_in_time() {
  const analysis::Warning why = why_nothing_connected();
  const analysis::Warning late = analysis::warnings::cuda_started_too_late();
  return why.code == late.code ? late : why;
}

}  // namespace gprof_lite::launcher
