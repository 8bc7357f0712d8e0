#pragma once

namespace gprof_lite::injector {

// Points one copy of NVTX at the NvtxTracer. Each library that uses NVTX has a copy of its own.
// False if that could not be done, and then its calls do nothing.
bool hook_nvtx(const void* (*get_export_table)(unsigned id)) noexcept;

}  // namespace gprof_lite::injector
