// Programs whose results a careless replay would change, or which it would hang. Each prints the
// same with and without counters.

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "../spin_for.h"
#include "programs.h"

extern "C" __global__ void count_up(unsigned* count) { atomicAdd(count, 1); }
extern "C" __global__ void count_in_graph(unsigned* count) { atomicAdd(count, 1); }
extern "C" __global__ void greet() { printf("hello from the GPU\n"); }
extern "C" __global__ void spin_2ms() { spin_for(2'000'000); }
extern "C" __global__ void spin_1ms() { spin_for(1'000'000); }
extern "C" __global__ void raise_flag(volatile unsigned* flag) { *flag = 1; }
extern "C" __global__ void fault() { __trap(); }

namespace {

// Counts in flag[1] whether the flag was raised before it gave up.
__device__ void wait_for_flag(volatile unsigned* flag, int milliseconds) {
  for (int waited = 0; *flag == 0 && waited < milliseconds; ++waited) spin_for(1'000'000);
  flag[1] = *flag;
}

}  // namespace

extern "C" __global__ void await_flag(volatile unsigned* flag) { wait_for_flag(flag, 6'000); }
// NOLINTNEXTLINE(readability-identifier-naming): named as NCCL's kernels are
extern "C" __global__ void ncclDevKernel_await(volatile unsigned* flag) {
  wait_for_flag(flag, 20'000);
}

namespace {

void print_count(const char* what, const unsigned* count) {
  unsigned value = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(&value, count, sizeof value, cudaMemcpyDefault));
  std::printf("%s %u\n", what, value);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

unsigned* zeroed_pinned() {
  unsigned* values = nullptr;
  check(cudaMallocHost(&values, 2 * sizeof *values));
  values[0] = values[1] = 0;
  return values;
}

void side_effects() {
  auto* device = zeroed_on_device<unsigned>(1);
  unsigned* pinned = zeroed_pinned();
  unsigned* managed = nullptr;
  check(cudaMallocManaged(&managed, sizeof *managed));
  *managed = 0;
  unsigned* pooled = nullptr;
  check(cudaMallocAsync(&pooled, sizeof *pooled, nullptr));
  check(cudaMemsetAsync(pooled, 0, sizeof *pooled));
  for (unsigned* count : {device, pinned, managed, pooled}) count_up<<<2, 32>>>(count);
  greet<<<1, 1>>>();
  print_count("device", device);
  print_count("pinned", pinned);
  print_count("managed", managed);
  print_count("pooled", pooled);
}

// Launches kernels while another thread does `step`, and returns how often that was.
template <class Step>
unsigned launch_beside(const Step& step) {
  auto* count = zeroed_on_device<unsigned>(1);
  std::atomic<bool> done{false};
  unsigned steps = 0;
  std::thread other([&] {
    for (; !done; ++steps) step();
  });
  for (int launch = 0; launch < 10; ++launch) count_up<<<1, 1>>>(count);
  print_count("launched", count);
  done = true;
  other.join();
  return steps;
}

void host_writes() {
  volatile unsigned* pinned = zeroed_pinned();
  const unsigned steps = launch_beside([pinned] { *pinned = *pinned + 1; });
  std::printf("lost %u\n", steps - *pinned);
}

void copies_beside() {
  auto* device = zeroed_on_device<unsigned>(1);
  cudaStream_t stream = new_stream();
  unsigned sent = 0;
  unsigned lost = 0;
  launch_beside([&] {
    unsigned seen = 0;
    check(cudaMemcpyAsync(&seen, device, sizeof seen, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    lost += seen != sent++ ? 1 : 0;
    check(cudaMemcpyAsync(device, &sent, sizeof sent, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
  });
  std::printf("lost %u\n", lost);
}

void threads() {
  auto* count = zeroed_on_device<unsigned>(1);
  check(cudaDeviceSynchronize());
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) {
    worker = std::thread([count] {
      cudaStream_t stream = new_stream();
      for (int launch = 0; launch < 5; ++launch) count_up<<<1, 32, 0, stream>>>(count);
    });
  }
  for (std::thread& worker : workers) worker.join();
  print_count("count", count);
}

// One launch comes before the capture, one on another stream during it, and one after the graph.
void graph() {
  auto* count = zeroed_on_device<unsigned>(1);
  count_up<<<1, 1>>>(count);
  check(cudaDeviceSynchronize());
  cudaStream_t stream = new_stream();
  cudaStream_t other = new_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  count_in_graph<<<1, 1, 0, stream>>>(count);
  count_up<<<1, 1, 0, other>>>(count);
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiate(&executable, captured));
  for (int launch = 0; launch < 3; ++launch) check(cudaGraphLaunch(executable, stream));
  count_up<<<1, 1, 0, stream>>>(count);
  print_count("count", count);
}

void meet(void (*waiter)(volatile unsigned*)) {
  auto* flag = zeroed_on_device<unsigned>(2);
  // Loading a kernel may wait for those that run.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, raise_flag));
  check(cudaDeviceSynchronize());
  waiter<<<1, 1, 0, new_stream()>>>(flag);
  raise_flag<<<1, 1, 0, new_stream()>>>(flag);
  print_count("met", flag + 1);
  count_up<<<1, 1>>>(flag);
}

void resets() {
  for (int life = 0; life < 2; ++life) {
    auto* count = zeroed_on_device<unsigned>(1);
    count_up<<<1, 32>>>(count);
    print_count("count", count);
    check(cudaDeviceReset());
  }
}

void spins() {
  for (int launch = 0; launch < 3; ++launch) {
    spin_2ms<<<1, 1>>>();
    spin_1ms<<<1, 1>>>();
  }
}

void faults() {
  count_up<<<1, 32>>>(zeroed_on_device<unsigned>(1));
  fault<<<1, 1>>>();
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  std::exit(EXIT_SUCCESS);
}

void hundred() {
  auto* count = zeroed_on_device<unsigned>(1);
  for (int launch = 0; launch < 100; ++launch) count_up<<<64, 256>>>(count);
  print_count("count", count);
}

void small_stacks() {
  auto* count = zeroed_on_device<unsigned>(1);
  for (std::size_t kib = 64; kib <= 128; kib += 8) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, kib << 10);
    pthread_attr_setguardsize(&small, std::size_t{4} << 20);
    const auto work = [](void* given) -> void* {
      for (int launch = 0; launch < 2; ++launch) count_up<<<1, 1>>>(static_cast<unsigned*>(given));
      return nullptr;
    };
    if (pthread_t thread{}; pthread_create(&thread, &small, work, count) == 0)
      pthread_join(thread, nullptr);
  }
  print_count("count", count);
}

// A fifth of the GPU's memory. It also prints how long the last launch took.
void reserves() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  auto* count = zeroed_on_device<unsigned>(total / 5 / sizeof(unsigned));
  std::chrono::duration<double, std::milli> last{};
  for (int launch = 0; launch < 5; ++launch) {
    const auto start = std::chrono::steady_clock::now();
    count_up<<<1, 1>>>(count);
    check(cudaDeviceSynchronize());
    last = std::chrono::steady_clock::now() - start;
  }
  print_count("count", count);
  std::printf("%.1f ms\n", last.count());
}

constexpr std::pair<std::string_view, void (*)()> kCases[] = {
    {"side-effects", side_effects},
    {"host-writes", host_writes},
    {"copies-beside", copies_beside},
    {"threads", threads},
    {"graph", graph},
    {"collective", [] { meet(ncclDevKernel_await); }},
    {"waiting", [] { meet(await_flag); }},
    {"resets", resets},
    {"spins", spins},
    {"faults", faults},
    {"hundred", hundred},
    {"small-stacks", small_stacks},
    {"reserves", reserves},
};

}  // namespace

bool run_replay_case(std::string_view name) {
  for (const auto& [known, run] : kCases) {
    if (known != name) continue;
    run();
    return true;
  }
  return false;
}
