// Reads the parameters of the driver's calls that allocate.
#pragma once

#include "injector/cupti.h"

namespace gprof_lite::injector::memory {

struct Request {
  std::uint64_t bytes = 0;
  std::uint64_t address = 0;  // or a handle; only if the call succeeded
  trace::MemoryKind memory = trace::MemoryKind::device;
  trace::Allocator allocator = trace::Allocator::driver;
  const CUmemAllocationProp* properties = nullptr;  // of cuMemCreate
  bool has_unknown_size = false;
};

// In the exit callback of a call whose role is to allocate.
Request request_of(const CUpti_CallbackData& data);

}  // namespace gprof_lite::injector::memory
