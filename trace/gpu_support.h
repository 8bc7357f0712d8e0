// Which versions of CUPTI can trace which GPUs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_lite::trace {

// CUPTI's API version counts up from 18, which is that of 11.8, 12.0 and 12.1. From CUDA 13 on it
// is written as 130001.
inline constexpr std::uint32_t kOldestCupti = 18;

struct GpuFamily {
  std::string_view name;
  std::uint32_t oldest_cupti;
  int newest_major;              // of CUDA
  std::string_view needs;        // both in words
  std::string_view requirement;  // for pip

  [[nodiscard]] bool is_traced_by(std::uint32_t cupti_version) const;
};

// 90 is compute capability 9.0.
const GpuFamily& family_of_architecture(int architecture);

// The GPUs that the kernel module drives, by their PCI ids. CUDA cannot be asked, since CUPTI must
// be chosen before it has started. Empty where /proc or /sys does not say, as on WSL.
std::vector<const GpuFamily*> installed_gpus();

// "/", unless a test has set GPROF_LITE_DOCTOR_ROOT to a folder with a fake /dev, /proc and /sys.
std::string system_root();

}  // namespace gprof_lite::trace
