#include "injector/collectors/api/api_table.h"

#include <algorithm>

#include "trace/api_names.h"

namespace gprof_lite::injector {
namespace {

struct KnownFunction {
  std::string_view name;
  ApiRole role;
  std::string_view inner_getter;
};

// docs/reports.md lists the hot getters and the hidden functions.
constexpr KnownFunction kKnownFunctions[] = {
    {"cudaGetDevice", ApiRole::hot_getter, "cuCtxGetDevice"},
    {"cudaGetDeviceCount", ApiRole::hot_getter},
    {"cudaGetLastError", ApiRole::hot_getter},
    {"cudaPeekAtLastError", ApiRole::hot_getter},
    {"cudaDeviceGetAttribute", ApiRole::hot_getter, "cuDeviceGetAttribute"},
    {"cudaPointerGetAttributes", ApiRole::hot_getter, "cuPointerGetAttributes"},
    {"cudaStreamIsCapturing", ApiRole::hot_getter, "cuStreamIsCapturing"},
    {"cudaStreamGetCaptureInfo", ApiRole::hot_getter, "cuStreamGetCaptureInfo"},
    {"cuCtxGetCurrent", ApiRole::hot_getter},
    {"cuCtxGetDevice", ApiRole::hot_getter},
    {"cuDevicePrimaryCtxGetState", ApiRole::hot_getter},
    {"cuDeviceGetAttribute", ApiRole::hot_getter},
    {"cuPointerGetAttribute", ApiRole::hot_getter},
    {"cuPointerGetAttributes", ApiRole::hot_getter},
    {"cuStreamIsCapturing", ApiRole::hot_getter},
    {"cuStreamGetCaptureInfo", ApiRole::hot_getter},

    // The CUDA 13 runtime calls this before each launch, but only while launches are traced.
    {"cuKernelGetName", ApiRole::hidden},

    // nvprof lists none of these four.
    {"cudaProfilerStart", ApiRole::opens_window},
    {"cudaProfilerStop", ApiRole::closes_window},
    {"cuProfilerStart", ApiRole::opens_window},
    {"cuProfilerStop", ApiRole::closes_window},

    {"cuMemAllocManaged", ApiRole::allocates_managed_memory},
    {"cuMemAlloc", ApiRole::allocates},
    {"cuMemAllocPitch", ApiRole::allocates},
    {"cuMemAllocAsync", ApiRole::allocates},
    {"cuMemAllocFromPoolAsync", ApiRole::allocates},
    {"cuMemAllocHost", ApiRole::allocates},
    {"cuMemHostAlloc", ApiRole::allocates},
    {"cuMemHostRegister", ApiRole::allocates},
    {"cuMemCreate", ApiRole::allocates},
    {"cuArrayCreate", ApiRole::allocates},
    {"cuArray3DCreate", ApiRole::allocates},
    {"cuMipmappedArrayCreate", ApiRole::allocates},
    {"cuMemFree", ApiRole::frees},
    {"cuMemFreeAsync", ApiRole::frees},
    {"cuMemFreeHost", ApiRole::frees},
    {"cuMemHostUnregister", ApiRole::frees},
    {"cuArrayDestroy", ApiRole::frees},
    {"cuMipmappedArrayDestroy", ApiRole::frees},
    {"cuMemMap", ApiRole::manages_memory},
    {"cuMemUnmap", ApiRole::manages_memory},
    {"cuMemRelease", ApiRole::manages_memory},
    {"cuMemRetainAllocationHandle", ApiRole::manages_memory},
    {"cuMemPoolDestroy", ApiRole::manages_memory},
    {"cuGraphUpload", ApiRole::manages_memory},
    {"cuDeviceGraphMemTrim", ApiRole::manages_memory},

    {"cuModuleUnload", ApiRole::unloads_code},
    {"cuLibraryUnload", ApiRole::unloads_code},
    {"cuCtxDestroy", ApiRole::unloads_code},
    {"cuDevicePrimaryCtxReset", ApiRole::unloads_code},
    {"cuDevicePrimaryCtxRelease", ApiRole::unloads_code},

    {"cuDeviceGetCount", ApiRole::counts_devices},
    {"cuCtxCreate", ApiRole::reaches_peers},
    {"cuGreenCtxCreate", ApiRole::reaches_peers},
    {"cuIpcOpenMemHandle", ApiRole::reaches_peers},
    {"cuMemImportFromShareableHandle", ApiRole::reaches_peers},
    {"cuMemPoolImportFromShareableHandle", ApiRole::reaches_peers},
    {"cuImportExternalMemory", ApiRole::reaches_peers},

    {"cudaLaunch", ApiRole::launches_kernel},
    {"cudaLaunchKernel", ApiRole::launches_kernel},
    {"__cudaLaunchKernel", ApiRole::launches_kernel},
    {"cudaLaunchKernelExC", ApiRole::launches_kernel},
    {"cudaLaunchCooperativeKernel", ApiRole::launches_kernel},
    {"cuLaunchKernel", ApiRole::launches_kernel},
    {"cuLaunchKernelEx", ApiRole::launches_kernel},
    {"cuLaunchCooperativeKernel", ApiRole::launches_kernel},
    {"cuLibraryGetKernel", ApiRole::finds_kernel},
    {"cuModuleGetFunction", ApiRole::finds_kernel},

    {"cudaGraphLaunch", ApiRole::launches_graph},
    {"cuGraphLaunch", ApiRole::launches_graph},

    {"cuStreamBeginCapture", ApiRole::begins_capture},
    {"cuStreamBeginCaptureToGraph", ApiRole::begins_capture},
    {"cuStreamBeginCaptureToCig", ApiRole::begins_capture},
    {"cuStreamBeginRecaptureToGraph", ApiRole::begins_capture},
    {"cuStreamEndCapture", ApiRole::ends_capture},
    {"cuStreamEndCaptureToCig", ApiRole::ends_capture},
    {"cuGraphAddKernelNode", ApiRole::adds_kernel_node},
    {"cuGraphConditionalHandleCreate", ApiRole::adds_condition},
    {"cuGraphInstantiate", ApiRole::instantiates_graph},
    {"cuGraphInstantiateWithFlags", ApiRole::instantiates_graph},
    {"cuGraphInstantiateWithParams", ApiRole::instantiates_graph},
    {"cuGraphExecDestroy", ApiRole::destroys_executable},
    {"cuGraphDestroyNode", ApiRole::removes_graph_node},
    {"cuGraphNodeSetEnabled", ApiRole::removes_graph_node},
    {"cuGraphExecUpdate", ApiRole::updates_executable},
    {"cuGraphExecNodeSetParams", ApiRole::updates_executable},
    {"cuGraphExecKernelNodeSetParams", ApiRole::updates_executable},
    {"cuGraphExecChildGraphNodeSetParams", ApiRole::updates_executable},

    {"cuDriverGetVersion", ApiRole::subscription_check},
};

const KnownFunction* find_known(std::string_view callback_name) {
  const auto* known =
      std::ranges::find(kKnownFunctions, trace::plain_name(callback_name), &KnownFunction::name);
  return known != std::end(kKnownFunctions) ? known : nullptr;
}

bool may_queue_or_load(const ApiTable::Entry& entry) {
  constexpr ApiRole kIdleRoles[] = {ApiRole::hot_getter, ApiRole::hidden, ApiRole::opens_window,
                                    ApiRole::closes_window, ApiRole::subscription_check};
  constexpr std::string_view kIdleWords[] = {"Synchronize", "Query", "cuInit", "GetProcAddress"};
  const auto is_in_name = [&](auto word) { return entry.callback_name.find(word) != word.npos; };
  return entry.function.layer == trace::ApiLayer::driver &&
         std::ranges::count(kIdleRoles, entry.role) == 0 &&
         std::ranges::none_of(kIdleWords, is_in_name);
}

}  // namespace

ApiTable::ApiTable(const Cupti& cupti) {
  for (const trace::ApiLayer layer : {trace::ApiLayer::driver, trace::ApiLayer::runtime}) {
    for (std::uint16_t id = 1; id < kMaxIds; ++id) {
      const char* name = nullptr;
      if (cupti.get_callback_name(callback_domain(layer), id, &name) != CUPTI_SUCCESS ||
          name == nullptr) {
        continue;
      }
      const KnownFunction* known = find_known(name);
      const Entry entry{{id, layer}, name, known != nullptr ? known->role : ApiRole::ordinary};
      entries_.push_back(entry);
      roles_[slot(entry.function)] = entry.role;
      excludes_switch_[slot(entry.function)] = may_queue_or_load(entry);
    }
  }
}

std::vector<trace::ApiFunction> ApiTable::inner_getters(trace::ApiFunction getter) const {
  std::vector<trace::ApiFunction> inner;
  const auto outer = std::ranges::find(entries_, getter, &Entry::function);
  const KnownFunction* known = outer != entries_.end() ? find_known(outer->callback_name) : nullptr;
  if (known == nullptr) return inner;
  for (const Entry& entry : entries_) {
    if (entry.role == ApiRole::hot_getter &&
        trace::plain_name(entry.callback_name) == known->inner_getter) {
      inner.push_back(entry.function);
    }
  }
  return inner;
}

}  // namespace gprof_lite::injector
