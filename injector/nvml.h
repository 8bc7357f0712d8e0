// NVML, the driver's management library, which nvidia-smi uses. Its header is optional in a
// toolkit, so the few functions that we call are declared here. None of them changes a setting.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "injector/driver.h"
#include "trace/events.h"

namespace gprof_lite::injector {

// NVML numbers the GPUs differently from CUDA, but both know this. Empty if the driver does not
// say.
class PciBusIds {
 public:
  [[nodiscard]] std::string of(std::uint32_t device) const;

 private:
  decltype(&cuDeviceGetPCIBusId) get_ = driver_function("cuDeviceGetPCIBusId");
};

// The constructor takes the loader's lock, and any call may block in the kernel's driver.
class Nvml {
 public:
  using Device = void*;
  template <class Value>
  using Getter = int (*)(Device, Value*);
  using IndexedGetter = int (*)(Device, int, unsigned*);

  struct Process {  // nvmlProcessInfo_t
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance;
    unsigned compute_instance;
  };

  // Each is missing if the GPU lacks the sensor.
  struct Sensors {
    std::optional<unsigned> sm_mhz;
    std::optional<unsigned> memory_mhz;
    std::optional<unsigned> pcie_generation;
    std::optional<unsigned> pcie_width;
    std::optional<unsigned long long> throttle_reasons;
    std::optional<unsigned> celsius;
    std::optional<unsigned> milliwatts;
    std::optional<unsigned> limit_milliwatts;
    std::optional<unsigned> fan_percent;
  };

  struct Pci {  // nvmlPciInfo_t
    std::array<char, 16> short_bus_id;
    unsigned domain;
    unsigned bus;
    unsigned device;
    std::array<unsigned, 2> product;
    std::array<char, 32> bus_id;
  };

  // One NVLink, from a GPU.
  struct Link {
    std::uint8_t port;
    trace::LinkEnd end;
    bool is_switch;
    std::string bus_id;  // of that end
    std::uint32_t version;
    std::uint32_t flags;                 // as trace::NvLink's
    std::uint32_t megabytes_per_second;  // in each direction; 0 if it is unknown
  };

  // Why it cannot be used, as a clause. Empty if it can.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  // Null if it does not know that GPU. The functions below take that too.
  [[nodiscard]] Device find_device(const std::string& pci_bus_id) const;

  [[nodiscard]] std::vector<Process> processes_on(Device device) const;
  [[nodiscard]] Sensors read_sensors(Device device) const;
  // Since the driver was loaded.
  [[nodiscard]] std::optional<unsigned long long> read_millijoules(Device device) const;

  // Those that CUDA_VISIBLE_DEVICES hides too.
  [[nodiscard]] std::vector<Device> devices() const;
  [[nodiscard]] trace::Uuid uuid_of(Device device) const;  // zeros if it is unknown
  [[nodiscard]] std::optional<Pci> pci_of(Device device) const;
  [[nodiscard]] std::vector<Link> active_links(Device device) const;

 private:
  template <class Value>
  using LinkGetter = int (*)(Device, unsigned, Value*);

  [[nodiscard]] Symbol find(const char* name) const {
    return {library_ != nullptr ? dlsym(library_, name) : nullptr};
  }
  [[nodiscard]] std::string start() const;
  [[nodiscard]] std::uint32_t link_speed(Device device, unsigned port) const;

  void* library_ = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  int (*find_device_)(const char*, Device*) = find("nvmlDeviceGetHandleByPciBusId_v2");
  int (*list_processes_)(Device, unsigned*,
                         Process*) = find("nvmlDeviceGetComputeRunningProcesses_v3");
  IndexedGetter clock_ = find("nvmlDeviceGetClockInfo");
  IndexedGetter temperature_ = find("nvmlDeviceGetTemperature");
  Getter<unsigned> pcie_generation_ = find("nvmlDeviceGetCurrPcieLinkGeneration");
  Getter<unsigned> pcie_width_ = find("nvmlDeviceGetCurrPcieLinkWidth");
  Getter<unsigned> power_ = find("nvmlDeviceGetPowerUsage");
  Getter<unsigned> power_limit_ = find("nvmlDeviceGetEnforcedPowerLimit");
  Getter<unsigned> fan_ = find("nvmlDeviceGetFanSpeed");
  Getter<unsigned long long> energy_ = find("nvmlDeviceGetTotalEnergyConsumption");
  Getter<unsigned long long> reasons_ = find("nvmlDeviceGetCurrentClocksEventReasons");
  // Its name in older drivers.
  Getter<unsigned long long> old_reasons_ = find("nvmlDeviceGetCurrentClocksThrottleReasons");
  std::string failure_ = start();
};

}  // namespace gprof_lite::injector
