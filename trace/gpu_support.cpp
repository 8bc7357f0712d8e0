#include "trace/gpu_support.h"

#include <dirent.h>

#include <climits>
#include <cstdlib>
#include <memory>
#include <utility>

#include "base/environment.h"
#include "base/proc_file.h"

namespace gprof_lite::trace {
namespace {

constexpr GpuFamily kBeforeTuring{"a GPU older than Turing", kOldestCupti, 12, "CUPTI 12",
                                  "nvidia-cuda-cupti-cu12"};
constexpr GpuFamily kTuringToHopper{"a GPU from Turing to Hopper", kOldestCupti, INT_MAX,
                                    "CUPTI 12 or later", "nvidia-cuda-cupti-cu12"};
constexpr GpuFamily kBlackwell{"a Blackwell or newer GPU", 26, INT_MAX, "CUPTI 12.8 or later",
                               "'nvidia-cuda-cupti-cu12>=12.8'"};
constexpr GpuFamily kGb10{"a GB10", 27, INT_MAX, "CUPTI 12.9 or later",
                          "'nvidia-cuda-cupti-cu12>=12.9'"};

const GpuFamily& family_of_device(unsigned long pci_id) {
  if (pci_id < 0x1E00) return kBeforeTuring;
  if (pci_id < 0x2900) return kTuringToHopper;
  return pci_id >> 8 == 0x2E ? kGb10 : kBlackwell;
}

}  // namespace

bool GpuFamily::is_traced_by(std::uint32_t cupti_version) const {
  constexpr std::uint32_t kPerMajor = 10'000;
  return cupti_version >= oldest_cupti &&
         std::cmp_less_equal(cupti_version / kPerMajor, newest_major);
}

const GpuFamily& family_of_architecture(int architecture) {
  if (architecture < 75) return kBeforeTuring;
  if (architecture < 100) return kTuringToHopper;
  return architecture == 121 ? kGb10 : kBlackwell;
}

std::vector<const GpuFamily*> installed_gpus() {
  const std::string root = system_root();
  std::vector<const GpuFamily*> gpus;
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(
      opendir((root + "/proc/driver/nvidia/gpus").c_str()), close);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (entry->d_name[0] == '.') continue;
    const std::string id =
        read_proc_file(root + "/sys/bus/pci/devices/" + entry->d_name + "/device");
    if (id.empty()) return {};
    gpus.push_back(&family_of_device(std::strtoul(id.c_str(), nullptr, 16)));
  }
  return gpus;
}

std::string system_root() { return environment_variable("GPROF_LITE_DOCTOR_ROOT").value_or("/"); }

}  // namespace gprof_lite::trace
