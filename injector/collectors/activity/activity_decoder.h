#pragma once

#include <cupti.h>

#include "injector/collectors/activity/kernel_names.h"
#include "injector/collectors/activity/local_memory.h"

namespace gprof_lite::injector {

using GraphRecord = CUpti_ActivityGraphTrace;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

// Turns CUPTI's activity records into events, adding what they lack. On the sender thread.
struct ActivityDecoder {
  bool details;
  KernelNames names;
  LocalMemory local_memory;

  // Kinds that we did not ask for are skipped.
  void decode(const CUpti_Activity& record, EventQueue& events);
};

}  // namespace gprof_lite::injector
