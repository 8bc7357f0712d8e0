// Small CUDA programs whose right profile is known by construction: workloads NAME [NUMBER]

#include <cuda_profiler_api.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <source_location>
#include <string>
#include <thread>
#include <vector>

#include "annotated_work.h"
#include "kernels.h"

namespace {

using Number = std::uint64_t;

void check(cudaError_t result, std::source_location place = std::source_location::current()) {
  if (result == cudaSuccess) return;
  std::cerr << "line " << place.line() << ": " << cudaGetErrorName(result) << '\n';
  std::exit(1);
}

char* device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return static_cast<char*>(memory);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return stream;
}

template <class Queue>
cudaGraphExec_t capture(cudaStream_t stream, const Queue& queue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

// Resident kilobytes: "VmRSS:" now, or "VmHWM:" at the peak.
std::string memory_of(pid_t process, const std::string& key) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::string word;
  while (status >> word && word != key) {
  }
  return status >> word ? word : "0";
}

void spin(Number nanoseconds) {
  for (int run = 0; run < 5; ++run) launch_spin(nanoseconds);
  check(cudaDeviceSynchronize());
}

// Each kind has a size of its own.
void copies(Number /*unused*/) {
  constexpr std::size_t kSize = 8192;
  std::vector<char> host(2 * kSize);
  char* device = device_memory(2 * kSize);
  check(cudaMemcpy(device, host.data(), 1000, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(device, host.data(), 24, cudaMemcpyHostToDevice));
  check(cudaMemcpy(host.data(), device, 2000, cudaMemcpyDeviceToHost));
  check(cudaMemcpy(device + kSize, device, 3000, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy(host.data() + kSize, host.data(), 4000, cudaMemcpyHostToHost));
  check(cudaMemset(device, 0, 5000));

  const cudaChannelFormatDesc format{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaArray_t first = nullptr;
  cudaArray_t second = nullptr;
  check(cudaMallocArray(&first, &format, 256, 32));
  check(cudaMallocArray(&second, &format, 256, 32));
  check(cudaMemcpy2DToArray(first, 0, 0, host.data(), 256, 256, 1, cudaMemcpyHostToDevice));
  check(cudaMemcpy2DFromArray(host.data(), 256, first, 0, 0, 256, 2, cudaMemcpyDeviceToHost));
  check(cudaMemcpy2DArrayToArray(second, 0, 0, first, 0, 0, 256, 3, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy2DFromArray(device, 256, first, 0, 0, 256, 5, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy2DToArray(first, 0, 0, device, 256, 256, 6, cudaMemcpyDeviceToDevice));
  check(cudaDeviceSynchronize());
}

// Two kernels, a memset and a copy in each replay.
void graph(Number replays) {
  char* device = device_memory(256);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] {
    launch_tick(stream);
    check(cudaMemsetAsync(device, 0, 64, stream));
    check(cudaMemcpyAsync(device + 128, device, 32, cudaMemcpyDeviceToDevice, stream));
    launch_tick(stream);
  });
  for (Number replay = 0; replay < replays; ++replay) check(cudaGraphLaunch(executable, stream));
  check(cudaDeviceSynchronize());
}

// Prints our resident memory after a tenth of the kernels and at the end, and the launcher's peak.
void storm(Number kernels) {
  constexpr Number kNodes = 1000;
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] {
    for (Number node = 0; node < kNodes; ++node) launch_tick(stream);
  });
  const Number replays = kernels / kNodes;
  for (Number replay = 1; replay <= replays; ++replay) {
    check(cudaGraphLaunch(executable, stream));
    if (replay == replays / 10) std::cout << memory_of(getpid(), "VmRSS:") << ' ';
  }
  check(cudaDeviceSynchronize());
  std::cout << memory_of(getpid(), "VmRSS:") << ' '
            << std::max(std::stoul(memory_of(getppid(), "VmHWM:")),
                        std::stoul(memory_of(getppid(), "VmRSS:")))
            << '\n';
}

// No window waits for its kernels, and the graph is older than all of them.
void windows(Number count) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] { launch_tick(stream); });
  for (Number window = 0; window < count; ++window) {
    launch_outside(stream);
    check(cudaProfilerStart());
    launch_inside(stream);
    check(cudaGraphLaunch(executable, stream));
    check(cudaProfilerStop());
    check(cudaGraphLaunch(executable, stream));
  }
  check(cudaDeviceSynchronize());
}

// Two MiB move to the GPU before the window, and another two for a kernel that outlasts the window.
void managed_window(Number /*unused*/) {
  constexpr std::size_t kCount = std::size_t{1} << 19;
  const auto filled = [] {
    void* memory = nullptr;
    check(cudaMallocManaged(&memory, kCount * sizeof(int)));
    std::fill_n(static_cast<int*>(memory), kCount, 1);
    return static_cast<int*>(memory);
  };
  int* before = filled();
  int* during = filled();
  launch_spin(0, before, kCount);
  check(cudaDeviceSynchronize());
  check(cudaProfilerStart());
  launch_spin(200'000'000, during, kCount);
  check(cudaProfilerStop());
  check(cudaDeviceSynchronize());
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (during[0] != 2) std::exit(1);
}

void getters(Number calls) {
  char* device = device_memory(16);
  for (Number call = 0; call < calls; ++call) {
    int value = 0;
    cudaStreamCaptureStatus status{};
    cudaPointerAttributes attributes{};
    check(cudaGetDevice(&value));
    check(cudaGetDeviceCount(&value));
    check(cudaGetLastError());
    check(cudaPeekAtLastError());
    check(cudaStreamIsCapturing(nullptr, &status));
    check(cudaStreamGetCaptureInfo(nullptr, &status));
    check(cudaPointerGetAttributes(&attributes, device));
  }
  launch_tick();
  check(cudaDeviceSynchronize());
}

void threads(Number launches_each) {
  std::vector<std::jthread> workers(8);
  for (std::jthread& worker : workers) {
    worker = std::jthread([launches_each] {
      cudaStream_t stream = new_stream();
      for (Number launch = 0; launch < launches_each; ++launch) launch_tick(stream);
      check(cudaStreamSynchronize(stream));
    });
  }
}

// Getters are muted, and windows open and close, while other threads are inside CUDA calls. Then
// each thread launches 100 kernels in one last window.
void switching(Number /*unused*/) {
  constexpr int kThreads = 8;
  std::barrier together(kThreads + 1);
  std::atomic<bool> busy = true;
  check(cudaSetDevice(0));
  std::vector<std::jthread> workers(kThreads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      cudaStream_t stream = new_stream();
      for (int device = 0; busy;) {
        check(cudaGetDevice(&device));
        check(cudaStreamSynchronize(stream));
      }
      together.arrive_and_wait();
      together.arrive_and_wait();
      for (int launch = 0; launch < 100; ++launch) launch_tick(stream);
      check(cudaStreamSynchronize(stream));
    });
  }
  for (int window = 0; window < 200; ++window) {
    check(cudaProfilerStart());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check(cudaProfilerStop());
  }
  busy = false;
  together.arrive_and_wait();
  check(cudaProfilerStart());
  together.arrive_and_wait();
}

// Two kernels of 50 ms on two streams, which overlap unless they are kept from it.
void overlap(Number /*unused*/) {
  launch_spin(0);
  check(cudaFree(device_memory(4096)));
  for (cudaStream_t stream : {new_stream(), new_stream()})
    launch_spin(50'000'000, nullptr, 0, stream);
  check(cudaDeviceSynchronize());
}

void reset(Number /*unused*/) {
  for (int life = 0; life < 2; ++life) {
    launch_tick();
    check(cudaDeviceSynchronize());
    check(cudaDeviceReset());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(Number)> workloads = {
      {"spin", spin},
      {"copies", copies},
      {"graph", graph},
      {"storm", storm},
      {"windows", windows},
      {"managed-window", managed_window},
      {"getters", getters},
      {"threads", threads},
      {"switching", switching},
      {"reset", reset},
      {"nvtx", [](Number) { annotated_work(); }},
      {"overlap", overlap},
      {"endless",
       [](Number) {
         launch_tick();
         check(cudaDeviceSynchronize());
         sleep(60);
       }},
      {"exit-while-running", [](Number nanoseconds) { launch_spin(nanoseconds); }},
      {"ask-for-gpu",
       [](Number) {
         int devices = 0;
         check(cudaGetDeviceCount(&devices));
       }},
  };
  workloads.at(argc > 1 ? argv[1] : "")(argc > 2 ? std::stoull(argv[2]) : 0);
} catch (const std::exception&) {
  std::cerr << "usage: workloads NAME [NUMBER]\n";
  return 2;
}
