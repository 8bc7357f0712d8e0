#include "analysis/advice/device_limits.h"

#include <cuda_occupancy.h>
#include <fmt/format.h>

#include "analysis/advice/words.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr int kWarpSize = 32;
constexpr int kLargestBlock = 1024;
// Above any real figure, and low enough for the calculator's arithmetic.
constexpr std::uint64_t kPlausible = 1 << 22;

std::string limit_of(const cudaOccResult& result, const trace::Kernel& kernel, int threads) {
  if ((result.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0) {
    return fmt::format("{} of shared memory a block",
                       size_words(kernel.static_shared_bytes + kernel.dynamic_shared_bytes));
  }
  if ((result.limitingFactors & OCC_LIMIT_REGISTERS) != 0) {
    return fmt::format("{} registers a thread", kernel.registers_per_thread);
  }
  return fmt::format("blocks of {}", counted(static_cast<std::uint64_t>(threads), "thread"));
}

}  // namespace

std::optional<DeviceLimits> DeviceLimits::of(const trace::Device& device) {
  bool plausible = true;
  const auto checked = [&plausible](std::uint64_t value, std::uint64_t min = 1) {
    plausible = plausible && value >= min && value <= kPlausible;
    return static_cast<int>(value);
  };
  const trace::DeviceProperties& properties = device.properties;
  DeviceLimits limits;
  limits.multiprocessors_ = checked(properties.multiprocessors);
  limits.warps_ = checked(properties.max_warps_per_multiprocessor);
  limits.shared_bytes_ = checked(properties.max_shared_bytes_per_multiprocessor, 2048);
  limits.registers_ = checked(properties.max_registers_per_multiprocessor);
  limits.registers_per_block_ = checked(properties.max_registers_per_block);
  limits.shared_bytes_per_block_ = checked(properties.max_shared_bytes_per_block);
  limits.major_ = checked(properties.compute_capability_major);
  limits.minor_ = checked(properties.compute_capability_minor, 0);
  return plausible ? std::optional(limits) : std::nullopt;
}

bool DeviceLimits::has_occupancy() const {
  return occupancy({.block = {kWarpSize, 1, 1}, .registers_per_thread = 16}).has_value();
}

std::optional<Occupancy> DeviceLimits::occupancy(const trace::Kernel& kernel) const {
  const double size = 1.0 * kernel.block[0] * kernel.block[1] * kernel.block[2];
  if (size > kLargestBlock || kernel.registers_per_thread > 255 ||
      kernel.static_shared_bytes > kPlausible || kernel.dynamic_shared_bytes > kPlausible) {
    return std::nullopt;
  }
  const auto threads = static_cast<int>(size);

  cudaOccDeviceProp card;
  card.computeMajor = major_;
  card.computeMinor = minor_;
  card.maxThreadsPerBlock = kLargestBlock;
  card.maxThreadsPerMultiprocessor = warps_ * kWarpSize;
  card.regsPerBlock = registers_per_block_;
  card.regsPerMultiprocessor = registers_;
  card.warpSize = kWarpSize;
  card.numSms = multiprocessors_;
  card.sharedMemPerBlock = static_cast<std::size_t>(shared_bytes_per_block_);
  card.sharedMemPerMultiprocessor = static_cast<std::size_t>(shared_bytes_);
  // A profile lacks these two. From Ampere on, the driver keeps a kilobyte of each block.
  card.reservedSharedMemPerBlock = major_ >= 8 ? 1024 : 0;
  card.sharedMemPerBlockOptin = card.sharedMemPerMultiprocessor - card.reservedSharedMemPerBlock;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kLargestBlock;
  function.numRegs = static_cast<int>(kernel.registers_per_thread);
  function.sharedSizeBytes = kernel.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kernel.dynamic_shared_bytes;
  function.numBlockBarriers = 1;

  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &function, &state, threads,
                                              kernel.dynamic_shared_bytes) != CUDA_OCC_SUCCESS ||
      result.activeBlocksPerMultiprocessor <= 0) {
    return std::nullopt;
  }
  const int blocks = result.activeBlocksPerMultiprocessor;
  const int warps = blocks * ((threads + kWarpSize - 1) / kWarpSize);
  return Occupancy{blocks, 1.0 * warps / warps_, limit_of(result, kernel, threads)};
}

double pinned_rate(const DeviceLimits* card) {
  const int generation = card != nullptr ? card->generation() : 0;
  if (generation >= 9) return 50;    // PCIe 5
  return generation == 8 ? 24 : 12;  // PCIe 4 or 3
}

}  // namespace gprof_lite::analysis::advice
