#pragma once

// Launches kernels inside every kind of NVTX range, from NVTX's C and C++ interfaces.
void annotated_work();
