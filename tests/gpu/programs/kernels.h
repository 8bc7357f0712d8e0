#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

// Each launches the kernel of that name. The three that do nothing differ only in name.
void launch_tick(cudaStream_t stream = nullptr);
void launch_inside(cudaStream_t stream = nullptr);
void launch_outside(cudaStream_t stream = nullptr);

// Spins for that long by the GPU's own clock, and then adds one to each of the values.
void launch_spin(std::uint64_t nanoseconds, int* values = nullptr, std::size_t count = 0,
                 cudaStream_t stream = nullptr);
