#include "injector/nvml.h"

#include <charconv>

namespace gprof_lite::injector {
namespace {

// Of nvmlClockType_t and nvmlTemperatureSensors_t.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kDieTemperature = 0;

constexpr unsigned kMaxLinks = 36;
// By nvmlNvLinkCapability_t.
constexpr std::uint32_t kLinkFlags[] = {trace::NvLink::kPeerAccess, trace::NvLink::kHostAccess,
                                        trace::NvLink::kPeerAtomics, trace::NvLink::kHostAtomics};
// By nvmlIntNvLinkDeviceType_t.
constexpr trace::LinkEnd kLinkEnds[] = {trace::LinkEnd::gpu, trace::LinkEnd::cpu};
constexpr unsigned kSwitch = 2;
// NVML_FI_DEV_NVLINK_GET_SPEED, and NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON for older GPUs.
constexpr unsigned kSpeedFields[] = {164, 90};

struct FieldValue {  // nvmlFieldValue_t
  unsigned field;
  unsigned scope;
  std::array<long long, 2> times;
  int type;
  int result;
  unsigned long long value;
};

template <class Value = unsigned>
std::optional<Value> query(auto getter, Nvml::Device device, auto... index) {
  Value value{};
  if (getter == nullptr || device == nullptr || getter(device, index..., &value) != 0) return {};
  return value;
}

}  // namespace

std::string PciBusIds::of(std::uint32_t device) const {
  std::array<char, 32> id{};
  const bool is_known =
      get_ != nullptr && get_(id.data(), id.size(), static_cast<CUdevice>(device)) == CUDA_SUCCESS;
  return is_known ? id.data() : "";
}

std::string Nvml::start() const {
  int (*init)() = find("nvmlInit_v2");
  const char* (*describe)(int) = find("nvmlErrorString");
  if (init == nullptr || describe == nullptr || find_device_ == nullptr) {
    return "libnvidia-ml.so.1, which comes with the driver, cannot be loaded. In a container, add "
           "utility to NVIDIA_DRIVER_CAPABILITIES";
  }
  const int result = init();
  return result == 0 ? "" : std::string("NVML did not start: ") + describe(result);
}

Nvml::Device Nvml::find_device(const std::string& pci_bus_id) const {
  Device device = nullptr;
  return failure_.empty() && find_device_(pci_bus_id.c_str(), &device) == 0 ? device : nullptr;
}

std::vector<Nvml::Process> Nvml::processes_on(Device device) const {
  if (device == nullptr || list_processes_ == nullptr) return {};
  unsigned count = 1024;
  // One release of the driver has longer entries.
  std::vector<Process> processes(std::size_t{2} * count);
  const bool is_known = list_processes_(device, &count, processes.data()) == 0;
  processes.resize(is_known ? count : 0);
  return processes;
}

Nvml::Sensors Nvml::read_sensors(Device device) const {
  return {.sm_mhz = query(clock_, device, kSmClock),
          .memory_mhz = query(clock_, device, kMemoryClock),
          .pcie_generation = query(pcie_generation_, device),
          .pcie_width = query(pcie_width_, device),
          .throttle_reasons =
              query<unsigned long long>(reasons_ != nullptr ? reasons_ : old_reasons_, device),
          .celsius = query(temperature_, device, kDieTemperature),
          .milliwatts = query(power_, device),
          .limit_milliwatts = query(power_limit_, device),
          .fan_percent = query(fan_, device)};
}

std::optional<unsigned long long> Nvml::read_millijoules(Device device) const {
  return query<unsigned long long>(energy_, device);
}

std::vector<Nvml::Device> Nvml::devices() const {
  int (*count_devices)(unsigned*) = find("nvmlDeviceGetCount_v2");
  int (*device_at)(unsigned, Device*) = find("nvmlDeviceGetHandleByIndex_v2");
  std::vector<Device> all;
  unsigned count = 0;
  if (count_devices == nullptr || device_at == nullptr || count_devices(&count) != 0) return all;
  for (unsigned index = 0; index < count; ++index) {
    if (Device device = nullptr; device_at(index, &device) == 0) all.push_back(device);
  }
  return all;
}

trace::Uuid Nvml::uuid_of(Device device) const {
  int (*get)(Device, char*, unsigned) = find("nvmlDeviceGetUUID");
  std::array<char, 96> text{};
  trace::Uuid uuid{};
  if (device == nullptr || get == nullptr || get(device, text.data(), text.size()) != 0)
    return uuid;
  std::string digits = text.data();  // "GPU-", and then groups of hexadecimal digits
  std::erase(digits, '-');
  if (digits.size() != 3 + (2 * uuid.size())) return uuid;
  for (std::size_t index = 0; index < uuid.size(); ++index)
    std::from_chars(&digits[3 + (2 * index)], &digits[5 + (2 * index)], uuid[index], 16);
  return uuid;
}

std::optional<Nvml::Pci> Nvml::pci_of(Device device) const {
  const Getter<Pci> get = find("nvmlDeviceGetPciInfo_v3");
  return query<Pci>(get, device);
}

std::uint32_t Nvml::link_speed(Device device, unsigned port) const {
  int (*get)(Device, int, FieldValue*) = find("nvmlDeviceGetFieldValues");
  for (const unsigned field : kSpeedFields) {
    FieldValue speed{.field = field, .scope = port};
    if (get != nullptr && get(device, 1, &speed) == 0 && speed.result == 0)
      return static_cast<std::uint32_t>(speed.value);
  }
  return 0;
}

std::vector<Nvml::Link> Nvml::active_links(Device device) const {
  const LinkGetter<unsigned> is_active = find("nvmlDeviceGetNvLinkState");
  const LinkGetter<unsigned> version = find("nvmlDeviceGetNvLinkVersion");
  const LinkGetter<unsigned> remote_type = find("nvmlDeviceGetNvLinkRemoteDeviceType");
  const LinkGetter<Pci> remote_pci = find("nvmlDeviceGetNvLinkRemotePciInfo_v2");
  int (*has)(Device, unsigned, unsigned, unsigned*) = find("nvmlDeviceGetNvLinkCapability");
  std::vector<Link> links;
  for (unsigned port = 0; port < kMaxLinks; ++port) {
    if (query(is_active, device, port) != 1U) continue;
    const unsigned type = query(remote_type, device, port).value_or(UINT32_MAX);
    Link& link = links.emplace_back(
        Link{.port = static_cast<std::uint8_t>(port),
             .end = type < std::size(kLinkEnds) ? kLinkEnds[type] : trace::LinkEnd::other,
             .is_switch = type == kSwitch,
             .bus_id = query<Pci>(remote_pci, device, port).value_or(Pci{}).bus_id.data(),
             .version = query(version, device, port).value_or(0),
             .megabytes_per_second = link_speed(device, port)});
    for (unsigned capability = 0; capability < std::size(kLinkFlags); ++capability) {
      if (query(has, device, port, capability).value_or(0) != 0)
        link.flags |= kLinkFlags[capability];
    }
  }
  return links;
}

}  // namespace gprof_lite::injector
