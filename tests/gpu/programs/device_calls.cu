// Kernels that call the driver's functions from the GPU, directly or not. It is also compiled to
// cubins, with and without relocatable device code, for the tests that need no GPU.

#include <cstdio>

struct Node {
  __device__ virtual ~Node() {}  // NOLINT(modernize-use-equals-default)
};

__device__ __noinline__ void* allocate() { return malloc(1 << 20); }

extern "C" __global__ void plain(int* count) { ++*count; }
extern "C" __global__ void take(int* count) { *count += allocate() != nullptr ? 1 : 0; }
extern "C" __global__ void make(Node** node) { *node = new Node; }
extern "C" __global__ void drop(Node** node) { delete *node; }

#ifdef __CUDACC_RDC__
__device__ __noinline__ void spawn(int* count) { plain<<<1, 1>>>(count); }
extern "C" __global__ void parent(int* count) { spawn(count); }
#endif

// With any argument it launches `parent` too.
int main([[maybe_unused]] int argc, char** /*argv*/) {
  int* count = nullptr;
  Node** node = nullptr;
  cudaMalloc(&count, sizeof *count);
  cudaMalloc(&node, sizeof(Node*));
  cudaMemset(count, 0, sizeof *count);
  for (int launch = 0; launch < 4; ++launch) take<<<1, 1>>>(count);
  make<<<1, 1>>>(node);
  drop<<<1, 1>>>(node);
  plain<<<1, 1>>>(count);
#ifdef __CUDACC_RDC__
  if (argc > 1) parent<<<1, 1>>>(count);
#endif
  int result = 0;
  const cudaError_t error = cudaMemcpy(&result, count, sizeof result, cudaMemcpyDefault);
  std::printf("count %d\n", result);
  return error;
}
