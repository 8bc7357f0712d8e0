// A stand-in NVML with one GPU, which has no fan. Each reading moves its thread's clock on by a
// second, so that a test need not wait. With STAND_IN_THROTTLE every second reading has those
// reasons and a lower clock. See fault.h for the rest.

#include <string_view>

#include "fault.h"
#include "hooks.h"

void* stand_in_linked_gpu(const char* bus_id);  // in nvml_topology.cpp

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr unsigned kMilliwatts = 300'000;

std::uint64_t readings = 0;

unsigned long long throttle_reasons() {
  const char* reasons = std::getenv("STAND_IN_THROTTLE");
  return reasons != nullptr && readings % 2 == 0 ? std::stoull(reasons) : 0;
}

template <class Value>
int answer(const char* function, Value* out, std::type_identity_t<Value> value) {
  *out = value;
  return stand_in::fault(function).value_or(0);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return stand_in::fault(__func__).value_or(0); }
const char* nvmlErrorString(int /*result*/) { return "Stand-in error"; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  if (void* linked = stand_in_linked_gpu(bus_id)) return answer(__func__, device, linked);
  if (std::string_view(bus_id) != stand_in::kPciBusId) return kNotFound;
  return answer(__func__, device, &readings);
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
  stand_in::find_hooks()->set_time(stand_in::kFirstTime + (++readings * 1'000'000'000));
  return answer(__func__, millijoules, readings * kMilliwatts);
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* mhz) {
  const unsigned sm_mhz = throttle_reasons() != 0 ? 1200 : 1980;
  return answer(__func__, mhz, clock == 1 ? sm_mhz : 2619);
}

int nvmlDeviceGetCurrentClocksEventReasons(void* /*device*/, unsigned long long* reasons) {
  return answer(__func__, reasons, throttle_reasons());
}

int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* celsius) {
  return answer(__func__, celsius, 55);
}

int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  return answer(__func__, milliwatts, kMilliwatts);
}

int nvmlDeviceGetEnforcedPowerLimit(void* /*device*/, unsigned* milliwatts) {
  return answer(__func__, milliwatts, 700'000);
}

int nvmlDeviceGetFanSpeed(void* /*device*/, unsigned* /*percent*/) { return kNotSupported; }
}
// NOLINTEND(readability-identifier-naming)
