#include "injector/collectors/sensors/sensor_collector.h"

#include <utility>

namespace gprof_lite::injector::sensors {
namespace {

constexpr std::chrono::milliseconds kReadPeriod{100};
constexpr std::chrono::milliseconds kReadTimeout{300};

std::vector<trace::Environment> to_events(const Nvml::Sensors& now, trace::Nanoseconds time,
                                          std::uint32_t device) {
  using Kind = trace::EnvironmentKind;
  std::vector<trace::Environment> events;
  if (now.sm_mhz && now.memory_mhz) {
    events.push_back(
        {time,
         device,
         {*now.sm_mhz, *now.memory_mhz, now.pcie_generation.value_or(0), now.pcie_width.value_or(0),
          static_cast<std::uint32_t>(now.throttle_reasons.value_or(0))},
         Kind::speed});
  }
  if (now.celsius) events.push_back({time, device, {*now.celsius}, Kind::temperature});
  if (now.milliwatts) {
    events.push_back(
        {time, device, {*now.milliwatts, now.limit_milliwatts.value_or(0)}, Kind::power});
  }
  if (now.fan_percent) events.push_back({time, device, {*now.fan_percent}, Kind::cooling});
  return events;
}

}  // namespace

SensorCollector::SensorCollector(CollectorContext& context) : context_(context) {
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
       [this](CUpti_CallbackId /*id*/, const CUpti_ResourceData& resource) {
         on_context_created(resource.context);
       }});
}

void SensorCollector::start() {
  thread_.start("gprof-lite-nvml", kReadPeriod,
                [this](const FlushRequest* /*request*/) { read_all(); });
}

void SensorCollector::on_context_created(CUcontext context) {
  std::uint32_t device = 0;
  if (context_.cupti.get_device_id(context, &device) != CUPTI_SUCCESS) return;
  std::string bus_id = pci_bus_id(device);
  const std::scoped_lock lock(mutex_);
  if (gpus_.try_emplace(device, std::move(bus_id)).second) wake();
}

// A call inside an open call is not reported as the program's. The one that is creating the context
// may not count as open, if its callback was off when it began.
std::string SensorCollector::pci_bus_id(std::uint32_t device) const {
  ThreadLog::OpenCall* open = context_.log.open_call();
  if (open == nullptr) return bus_ids_.of(device);
  const ThreadLog::OpenCall outer = std::exchange(*open, {.entered = true});
  std::string bus_id = bus_ids_.of(device);
  *open = outer;
  return bus_id;
}

void SensorCollector::set_window(bool open) noexcept {
  const std::scoped_lock lock(mutex_);
  window_open_ = open;
  reading_due_ = true;
  wake();
}

// The deadline has passed already, so this does not wait.
void SensorCollector::wake() {
  if (!finished_) thread_.request({});
}

void SensorCollector::flush(const FlushRequest& request) {
  std::unique_lock lock(mutex_);
  finished_ = finished_ || request.last;
  const bool has_gpus = !gpus_.empty();
  lock.unlock();
  const Clock::time_point deadline = std::min(request.deadline, Clock::now() + kReadTimeout);
  if (!thread_.request({{}, deadline, request.last}) && request.last && has_gpus && !has_answered_)
    report_once("NVML had not answered when the program ended");
}

void SensorCollector::read_all() {
  // It is slow to start, so that is done while CUDA starts too.
  const Nvml& nvml = nvml_ ? *nvml_ : nvml_.emplace();
  std::unique_lock lock(mutex_);
  if (!std::exchange(reading_due_, window_open_)) return;
  const std::map<std::uint32_t, std::string> gpus = gpus_;
  lock.unlock();
  for (const auto& [device, bus_id] : gpus) {
    if (!nvml.failure().empty()) return report_once(nvml.failure());
    const auto [entry, is_new] = handles_.try_emplace(device);
    if (is_new) entry->second = nvml.find_device(bus_id);
    if (!read(nvml, device, entry->second) && is_new)
      report_once("NVML shows no sensors for device " + std::to_string(device));
    has_answered_ = true;
  }
}

// Each time is taken just before its event is posted, so that the event is on the same side of a
// window's edge in the stream as in a replay.
bool SensorCollector::read(const Nvml& nvml, std::uint32_t device, Nvml::Device handle) const {
  const auto post = [this](const auto& event) {
    context_.sender.post([event](EventQueue& events) { events.add(event); });
  };
  const auto energy = nvml.read_millijoules(handle);
  if (energy) post(trace::Energy{context_.cupti.now(), *energy, device});
  const Nvml::Sensors sensors = nvml.read_sensors(handle);
  const std::vector<trace::Environment> readings = to_events(sensors, context_.cupti.now(), device);
  for (const trace::Environment& reading : readings) post(reading);
  return energy || !readings.empty();
}

void SensorCollector::report_once(const std::string& cause) {
  if (!has_reported_.test_and_set())
    context_.sender.report(trace::ProblemKind::sensors_unavailable, 1, cause);
}

}  // namespace gprof_lite::injector::sensors
