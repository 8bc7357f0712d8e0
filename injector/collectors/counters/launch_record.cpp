#include "injector/collectors/counters/launch_record.h"

#include <algorithm>
#include <span>

namespace gprof_lite::injector::counters {
namespace {

void copy_shape(const auto& given, CUpti_ActivityKernel9& record) {
  record.gridX = static_cast<std::int32_t>(given.gridDimX);
  record.gridY = static_cast<std::int32_t>(given.gridDimY);
  record.gridZ = static_cast<std::int32_t>(given.gridDimZ);
  record.blockX = static_cast<std::int32_t>(given.blockDimX);
  record.blockY = static_cast<std::int32_t>(given.blockDimY);
  record.blockZ = static_cast<std::int32_t>(given.blockDimZ);
  record.dynamicSharedMemory = static_cast<std::int32_t>(given.sharedMemBytes);
}

void copy_cluster(const CUlaunchConfig& config, CUpti_ActivityKernel9& record) {
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    record.clusterX = attribute.value.clusterDim.x;
    record.clusterY = attribute.value.clusterDim.y;
    record.clusterZ = attribute.value.clusterDim.z;
  }
}

}  // namespace

CUpti_ActivityKernel9 record_of_launch(const CUpti_CallbackData& launch,
                                       const FunctionAttributes& attributes) {
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.correlationId = launch.correlationId;
  record.contextId = launch.contextUid;
  const std::string_view name = launch.functionName;
  if (name.starts_with("cuLaunchKernelEx")) {
    copy_shape(*parameters<cuLaunchKernelEx_params>(launch).config, record);
    copy_cluster(*parameters<cuLaunchKernelEx_params>(launch).config, record);
  } else if (name.starts_with("cuLaunchCooperativeKernel")) {
    copy_shape(parameters<cuLaunchCooperativeKernel_params>(launch), record);
    record.launchType = CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE;
  } else {
    copy_shape(parameters<cuLaunchKernel_params>(launch), record);
  }
  CUfunction function = launched_function(launch);
  // The GPU gives a thread at least this many, and CUPTI's own records say so.
  constexpr int kMinRegisters = 16;
  record.registersPerThread = static_cast<std::uint16_t>(
      std::max(attributes.get(function, CU_FUNC_ATTRIBUTE_NUM_REGS), kMinRegisters));
  record.staticSharedMemory = attributes.get(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  return record;
}

}  // namespace gprof_lite::injector::counters
