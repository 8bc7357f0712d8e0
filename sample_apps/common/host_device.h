#pragma once

// Marks a function that is compiled for both processors, in a header that g++ reads too.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif
