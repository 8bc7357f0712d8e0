#include "analysis/advice/device_limits.h"

#include <cuda_occupancy.h>
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/format.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr int kWarpSize = 32;
constexpr int kMaxBlockThreads = 1024;
// Above any real value, and low enough for the calculator's arithmetic.
constexpr std::uint64_t kMaxPlausible = 1 << 22;

std::string limiting_factor(const cudaOccResult& result, const trace::Kernel& kernel, int threads) {
  if ((result.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0) {
    return fmt::format("{} of shared memory per block",
                       format_size(kernel.static_shared_bytes + kernel.dynamic_shared_bytes));
  }
  if ((result.limitingFactors & OCC_LIMIT_REGISTERS) != 0) {
    return fmt::format("{} registers per thread", kernel.registers_per_thread);
  }
  return fmt::format("blocks of {}", counted(static_cast<std::uint64_t>(threads), "thread"));
}

}  // namespace

std::optional<DeviceLimits> DeviceLimits::of(const trace::Device& device) {
  const trace::DeviceProperties& gpu = device.properties;
  const auto [min, max] = std::minmax(
      {gpu.multiprocessors, gpu.max_warps_per_multiprocessor,
       gpu.max_shared_bytes_per_multiprocessor, gpu.max_registers_per_multiprocessor,
       gpu.max_registers_per_block, gpu.max_shared_bytes_per_block, gpu.compute_capability_major});
  if (min == 0 || std::max(max, gpu.compute_capability_minor) > kMaxPlausible ||
      gpu.max_shared_bytes_per_multiprocessor < 2048)
    return std::nullopt;
  DeviceLimits limits;
  limits.properties_ = gpu;
  return limits;
}

bool DeviceLimits::has_occupancy() const {
  return occupancy({.block = {kWarpSize, 1, 1}, .registers_per_thread = 16}).has_value();
}

std::optional<Occupancy> DeviceLimits::occupancy(const trace::Kernel& kernel) const {
  const double size = 1.0 * kernel.block[0] * kernel.block[1] * kernel.block[2];
  if (size > kMaxBlockThreads || kernel.registers_per_thread > 255 ||
      kernel.static_shared_bytes > kMaxPlausible || kernel.dynamic_shared_bytes > kMaxPlausible) {
    return std::nullopt;
  }
  const auto threads = static_cast<int>(size);
  const auto max_warps = static_cast<int>(properties_.max_warps_per_multiprocessor);

  cudaOccDeviceProp gpu;
  gpu.computeMajor = static_cast<int>(generation());
  gpu.computeMinor = static_cast<int>(properties_.compute_capability_minor);
  gpu.maxThreadsPerBlock = kMaxBlockThreads;
  gpu.maxThreadsPerMultiprocessor = max_warps * kWarpSize;
  gpu.regsPerBlock = static_cast<int>(properties_.max_registers_per_block);
  gpu.regsPerMultiprocessor = static_cast<int>(properties_.max_registers_per_multiprocessor);
  gpu.warpSize = kWarpSize;
  gpu.numSms = static_cast<int>(multiprocessors());
  gpu.sharedMemPerBlock = properties_.max_shared_bytes_per_block;
  gpu.sharedMemPerMultiprocessor = properties_.max_shared_bytes_per_multiprocessor;
  // A profile lacks these two. From Ampere on, the driver reserves 1 KiB for each block.
  gpu.reservedSharedMemPerBlock = generation() >= 8 ? 1024 : 0;
  gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kMaxBlockThreads;
  function.numRegs = static_cast<int>(kernel.registers_per_thread);
  function.sharedSizeBytes = kernel.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kernel.dynamic_shared_bytes;
  function.numBlockBarriers = 1;

  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &function, &state, threads,
                                              kernel.dynamic_shared_bytes) != CUDA_OCC_SUCCESS ||
      result.activeBlocksPerMultiprocessor <= 0) {
    return std::nullopt;
  }
  const int blocks = result.activeBlocksPerMultiprocessor;
  const int warps = blocks * ((threads + kWarpSize - 1) / kWarpSize);
  return Occupancy{blocks, 1.0 * warps / max_warps, limiting_factor(result, kernel, threads)};
}

double pinned_rate(const DeviceLimits* device) {
  const std::uint64_t generation = device != nullptr ? device->generation() : 0;
  if (generation >= 9) return 50;    // PCIe 5
  return generation == 8 ? 24 : 12;  // PCIe 4 or 3
}

}  // namespace gprof_lite::analysis::advice
