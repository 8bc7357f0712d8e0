// memory SCENARIO. The tests know a line by the comment at its end.

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

namespace {

constexpr std::size_t kMb = 1 << 20;

void check(int result) {
  if (result == 0) return;
  std::fprintf(stderr, "CUDA error %d\n", result);
  std::exit(1);
}

// The build machine may have no driver to link with.
#define DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))

__global__ void touch(void* memory) { *static_cast<char*>(memory) = 1; }

void leak() {
  for (int frame = 0; frame < 20; ++frame) {
    void* input = nullptr;
    void* scratch = nullptr;
    check(cudaMalloc(&input, 64 * kMb));    // input
    check(cudaMalloc(&scratch, 32 * kMb));  // scratch
    check(cudaMemset(input, 0, kMb));
    touch<<<1, 1>>>(scratch);
    check(cudaFree(input));
  }
  void* huge = nullptr;
  cudaMalloc(&huge, kMb * kMb);  // huge
}

void virtual_memory() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUdeviceptr range = 0;
  CUmemGenericAllocationHandle handle = 0;
  check(DRIVER(cuMemAddressReserve)(&range, 64 * kMb, 0, 0, 0));
  check(DRIVER(cuMemCreate)(&handle, 2 * kMb, &properties, 0));  // unmapped
  check(DRIVER(cuMemMap)(range, 2 * kMb, 0, handle, 0));
  check(DRIVER(cuMemRelease)(handle));
  check(DRIVER(cuMemUnmap)(range, 2 * kMb));
  check(DRIVER(cuMemCreate)(&handle, 6 * kMb, &properties, 0));  // mapped
  check(DRIVER(cuMemMap)(range, 6 * kMb, 0, handle, 0));
  check(DRIVER(cuMemRelease)(handle));
}

void graph(cudaStream_t stream) {
  void* memory = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaMallocAsync(&memory, 64 * kMb, stream));  // captured
  touch<<<1, 1, 0, stream>>>(memory);
  check(cudaFreeAsync(memory, stream));
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiate(&executable, captured, 0));
  for (int turn = 0; turn < 2; ++turn) check(cudaGraphLaunch(executable, stream));  // graph
}

void every_way() {
  static std::array<char, kMb> on_host;
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  cudaStream_t stream = nullptr;
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t levels = nullptr;
  cudaPitchedPtr volume{};
  void* memory = nullptr;
  std::size_t pitch = 0;
  check(cudaStreamCreate(&stream));
  check(cudaMemPoolCreate(&pool, &properties));
  virtual_memory();
  graph(stream);
  check(cudaMallocPitch(&memory, &pitch, 1000, 2048));                    // pitched
  check(cudaMalloc3D(&volume, {1024, 1024, 3}));                          // volume
  check(cudaMallocArray(&array, &floats, 1024, 1024));                    // array
  check(cudaMallocMipmappedArray(&levels, &floats, {1024, 1024, 0}, 2));  // mipmap
  check(cudaMallocAsync(&memory, 7 * kMb, stream));                       // async
  check(cudaMallocFromPoolAsync(&memory, 8 * kMb, pool, stream));         // pool
  check(cudaMallocHost(&memory, 9 * kMb));                                // pinned
  check(cudaHostRegister(on_host.data(), kMb, 0));                        // registered
  check(cudaMallocManaged(&memory, 2 * kMb));                             // managed
  check(cudaDeviceSynchronize());
  // The driver's figures are then fresh at the peak.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  check(cudaMalloc(&memory, 10 * kMb));  // plain
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  std::printf("%zu\n", total - free);
  std::thread([&] { check(cudaFree(memory) | cudaFreeArray(array)); }).join();
}

void reset() {
  void* memory = nullptr;
  for (int round = 0; round < 3; ++round) {
    check(cudaMalloc(&memory, 16 * kMb));  // before a reset
    check(cudaDeviceReset());
  }
}

void killed() {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 16 * kMb));  // before the end
  cudaMalloc(&memory, kMb * kMb);        // fatal
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  std::raise(SIGKILL);
}

// Two of these do not fit. It ends with its input.
void take_most() {
  std::size_t free = 0;
  std::size_t total = 0;
  void* memory = nullptr;
  check(cudaMemGetInfo(&free, &total));
  std::printf("%d\n", cudaMalloc(&memory, total / 100 * 55));  // most
  std::fflush(stdout);
  std::getchar();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{{"leak", leak},
                                                    {"every-way", every_way},
                                                    {"reset", reset},
                                                    {"killed", killed},
                                                    {"take-most", take_most}};
  scenarios.at(argc == 2 ? argv[1] : "")();
}
