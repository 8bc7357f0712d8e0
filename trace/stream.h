// The two ends of a stream of events.
#pragma once

#include "trace/events.h"

namespace gprof_lite::trace {

// Takes one process's events, one at a time, and ignores the kinds that it does not override.
// Their enumerations are in range and their names have come before them.
class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void add(const Name& /*event*/) {}
  virtual void add(const ProcessStart& /*event*/) {}
  virtual void add(const Job& /*event*/) {}
  virtual void add(const ProcessEnd& /*event*/) {}
  virtual void add(const CaughtUp& /*event*/) {}
  virtual void add(const RunEnd& /*event*/) {}
  virtual void add(const DriverReady& /*event*/) {}
  virtual void add(const Device& /*event*/) {}
  virtual void add(const Context& /*event*/) {}
  virtual void add(const Stream& /*event*/) {}
  virtual void add(const Kernel& /*event*/) {}
  virtual void add(const Copy& /*event*/) {}
  virtual void add(const Memset& /*event*/) {}
  virtual void add(const Allocation& /*event*/) {}
  virtual void add(const ApiCall& /*event*/) {}
  virtual void add(const FailedCall& /*event*/) {}
  virtual void add(const ApiName& /*event*/) {}
  virtual void add(const ApiMuted& /*event*/) {}
  virtual void add(const Marker& /*event*/) {}
  virtual void add(const ObjectName& /*event*/) {}
  virtual void add(const UnifiedMemory& /*event*/) {}
  virtual void add(const Window& /*event*/) {}
  virtual void add(const Counter& /*event*/) {}
  virtual void add(const CounterValue& /*event*/) {}
  virtual void add(const Uncounted& /*event*/) {}
  virtual void add(const ProcessState& /*event*/) {}
  virtual void add(const Problem& /*event*/) {}

  virtual void add(const DetailedKernel& event) { add(static_cast<const Kernel&>(event)); }
  virtual void add(const PeerCopy& event) { add(static_cast<const Copy&>(event)); }
};

// One process's events, kept so that they can be played in order any number of times.
class EventSource {
 public:
  virtual ~EventSource() = default;

  // First what describes the process: ProcessStart, Job, DriverReady, devices, contexts, streams,
  // names of objects and functions. Then all that has a time, by its start; equal starts go copies,
  // memsets, peer copies, serialised kernels, other kernels, driver calls, runtime calls, markers,
  // unified memory, allocations, and within a kind as they were recorded. Counters, their values by
  // launch, uncounted launches, failed calls, Problems, ProcessEnd and RunEnd come last. Every
  // replay gives the same names the same ids.
  virtual void replay(EventSink& sink) = 0;

  // The symbol of the last kernel that was recorded with this id, or empty. May be called during a
  // replay; the text lasts until the next call.
  virtual std::string_view last_kernel(CorrelationId correlation) = 0;
};

}  // namespace gprof_lite::trace
