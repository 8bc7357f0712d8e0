// The two ends of a stream of events.
#pragma once

#include "trace/event_types.h"

namespace gprof_lite::trace {

// Takes one process's events, one at a time, and ignores the kinds that it does not override.
// Their enumerations are in range and their names have come before them.
class EventSink {
 public:
  virtual ~EventSink() = default;

#define GPROF_LITE_ADD(Event, ...) \
  virtual void add(const Event& event) { add_as_base(event); }
  GPROF_LITE_EVENTS(GPROF_LITE_ADD)
#undef GPROF_LITE_ADD

 private:
  // A sink that does not override an extended event gets its base.
  void add_as_base(const DetailedKernel& event) { add(static_cast<const Kernel&>(event)); }
  void add_as_base(const PeerCopy& event) { add(static_cast<const Copy&>(event)); }
  void add_as_base(const auto& /*event*/) {}
};

// One process's events, stored so that they can be replayed in order any number of times.
class EventSource {
 public:
  virtual ~EventSource() = default;

  // First the Names, then the phases of GPROF_LITE_EVENTS: what describes the process, all that has
  // a time, by its start, then counters (by launch), failures, problems and the end. Among equal
  // starts, serialised kernels precede other kernels and driver calls precede runtime calls; the
  // rest is in the recorded order. Every replay gives the same names the same ids.
  virtual void replay(EventSink& sink) = 0;
  // The same, but of the events that come by time it may leave out the others, which is quicker.
  virtual void replay_only(EventSet /*wanted*/, EventSink& sink) { replay(sink); }
};

}  // namespace gprof_lite::trace
