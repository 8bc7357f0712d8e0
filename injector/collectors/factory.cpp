#include "injector/collectors/activity/activity_collector.h"
#include "injector/collectors/api/api_collector.h"
#include "injector/collectors/bursts/burst_collector.h"
#include "injector/collectors/clock/clock_check.h"
#include "injector/collectors/counters/counter_collector.h"
#include "injector/collectors/dependencies/dependency_collector.h"
#include "injector/collectors/directives/runtime_collector.h"
#include "injector/collectors/memory/memory_collector.h"
#include "injector/collectors/nvtx/nvtx_collector.h"
#include "injector/collectors/sampling/sampling_collector.h"
#include "injector/collectors/sensors/sensor_collector.h"
#include "injector/collectors/stacks/burst_stacks.h"
#include "injector/collectors/stacks/stack_collector.h"
#include "injector/collectors/topology/topology_collector.h"

namespace gprof_lite::injector {

// The order matters. Replays must end before API callbacks are disabled. Activities must be enabled
// around the API's window, so that every launch that begins and ends in it gets a record.
// The samplers are flushed after the wait for running kernels.
void add_collectors(CollectorContext& context, CollectorList& list) {
  if (context.settings.counters) list.add(new counters::CounterCollector(context));
  sampling::Cubins* cubins = nullptr;
  if (context.settings.sends_cubins()) list.add(cubins = new sampling::Cubins(context));
  sampling::SamplingCollector* samplers = nullptr;
  if (context.settings.source_lines || context.settings.utilization)
    list.add(samplers = new sampling::SamplingCollector(context, cubins));
  if (context.settings.sensors) list.add(new sensors::SensorCollector(context));
  if (context.settings.topology) list.add(new topology::TopologyCollector(context));
  if (context.settings.in_bursts()) {
    list.add(new BurstCollector(context));
  } else {
    list.add(new ActivityCollector(context));
  }
  if (context.settings.dependencies && !context.settings.counters)
    list.add(new DependencyCollector(context));
  if (samplers != nullptr) list.add(samplers->windows());
  if (context.settings.stacks && context.settings.in_bursts()) {
    list.add(new stacks::BurstStacks(context));
  } else if (context.settings.stacks) {
    list.add(new stacks::StackCollector(context));
  }
  if (context.settings.memory) list.add(new memory::MemoryCollector(context));
  list.add(new ApiCollector(context));
  list.add(NvtxCollector::instance().attach(context));
  if (context.settings.openacc) list.add(openacc::collector().attach(context));
  if (context.settings.openmp) list.add(openmp::collector().attach(context));
  if (context.cupti.clock_offset == 0) list.add(new ClockCheck);
}

}  // namespace gprof_lite::injector
