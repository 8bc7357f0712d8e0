// The stand-in NVML's topology. Its GPU has two NVLinks to a second one, which CUDA does not show,
// and three to a switch. STAND_IN_PCI gives both a PCI address, as DOMAIN:BUS:DEVICE.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

constexpr int kInvalidArgument = 2;
constexpr unsigned kGpu = 0, kSwitch = 2;

struct Pci {
  std::array<char, 16> short_bus_id;
  std::array<unsigned, 5> numbers;
  std::array<char, 32> bus_id;
};

struct Field {
  unsigned field;
  unsigned scope;
  std::array<long long, 2> times;
  int type;
  int result;
  unsigned long long value;
};

struct Gpu {
  const char* bus_id;
  const char* uuid;
  std::string_view ports;  // where each leads: to the other GPU, a switch or nowhere
};

constinit std::array<Gpu, 2> gpus = {
    {{"first", "GPU-0a0b0c0d-1111-1111-1111-111111111111", "g-gsss"},
     {"second", "GPU-f0e1d2c3-2222-2222-2222-222222222222", "-g-g"}}};

}  // namespace

void* stand_in_linked_gpu(const char* bus_id) {
  for (Gpu& gpu : gpus) {
    if (std::strcmp(gpu.bus_id, bus_id) == 0) return &gpu;
  }
  return nullptr;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu** gpu) {
  *gpu = &gpus.at(index);
  return 0;
}

int nvmlDeviceGetUUID(Gpu* gpu, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "%s", gpu->uuid);
  return 0;
}

int nvmlDeviceGetPciInfo_v3(Gpu* gpu, Pci* pci) {
  const char* address = std::getenv("STAND_IN_PCI");
  std::string rest = address != nullptr ? address : "ffff:ff:1f";
  for (std::size_t index = 0; index < 3; ++index) {
    pci->numbers[index] = static_cast<unsigned>(std::stoul(rest, nullptr, 16));
    rest.erase(0, rest.find(':') + 1);
  }
  std::snprintf(pci->bus_id.data(), pci->bus_id.size(), "%s", gpu->bus_id);
  return 0;
}

int nvmlDeviceGetNvLinkState(Gpu* gpu, unsigned port, unsigned* is_active) {
  if (port >= gpu->ports.size()) return kInvalidArgument;
  *is_active = gpu->ports[port] != '-' ? 1 : 0;
  return 0;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(Gpu* gpu, unsigned port, unsigned* type) {
  *type = gpu->ports[port] == 'g' ? kGpu : kSwitch;
  return 0;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(Gpu* gpu, unsigned port, Pci* pci) {
  const Gpu& other = gpus[gpu == gpus.data() ? 1 : 0];
  std::snprintf(pci->bus_id.data(), pci->bus_id.size(), "%s",
                gpu->ports[port] == 'g' ? other.bus_id : "switch");
  return 0;
}

// Only access to peers, and atomics on them.
int nvmlDeviceGetNvLinkCapability(Gpu* /*gpu*/, unsigned /*port*/, unsigned kind, unsigned* has) {
  *has = kind % 2 == 0 ? 1 : 0;
  return 0;
}

int nvmlDeviceGetFieldValues(Gpu* /*gpu*/, int /*count*/, Field* speed) {
  speed->result = speed->field == 90 ? 0 : kInvalidArgument;
  speed->value = 25'000;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
