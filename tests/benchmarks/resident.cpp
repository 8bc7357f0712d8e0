// Stays alive under one profiler, and times a slice of work whenever it is asked: resident IN OUT
//
// A request is a workload's name. The answer is the seconds for each operation, the seconds of the
// longest one, and those of a loop that uses no CUDA.

#include <sched.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "kernels.h"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kLaunches = 3200;
constexpr int kNodes = 1000;
constexpr int kReplays = 20;
constexpr std::size_t kThreads = 8;

struct Slice {
  Seconds each;
  Seconds longest;
};

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

// Every process does its slices on the same cores. The profilers' threads, made earlier, stay free.
void take_core(std::size_t index) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET((1 + index) % std::thread::hardware_concurrency(), &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

template <class Operation>
Seconds longest_of(int count, cudaStream_t stream, const Operation& operation) {
  Seconds longest{};
  for (Clock::time_point last = Clock::now(); count > 0; --count) {
    operation();
    const Clock::time_point now = Clock::now();
    longest = std::max<Seconds>(longest, now - std::exchange(last, now));
  }
  check(cudaStreamSynchronize(stream));
  return longest;
}

// The threads last, as a server's do, and so do the buffers that profilers keep for each.
class Launchers {
 public:
  explicit Launchers(std::size_t count)
      : longest_(count), together_(static_cast<std::ptrdiff_t>(count + 1)) {
    for (std::size_t index = 0; index < count; ++index) {
      std::thread([this, index] { launch_when_asked(index); }).detach();
    }
  }

  Slice run() {
    const Clock::time_point start = Clock::now();
    together_.arrive_and_wait();
    together_.arrive_and_wait();
    return {Seconds(Clock::now() - start) / kLaunches, std::ranges::max(longest_)};
  }

 private:
  void launch_when_asked(std::size_t index) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    launch_tick(stream);
    take_core(index);
    for (const int share = kLaunches / static_cast<int>(longest_.size());;) {
      together_.arrive_and_wait();
      longest_[index] = longest_of(share, stream, [stream] { launch_tick(stream); });
      together_.arrive_and_wait();
    }
  }

  std::vector<Seconds> longest_;
  std::barrier<> together_;
};

Slice replay_graph() {
  static cudaStream_t stream = nullptr;
  static cudaGraphExec_t executable = nullptr;
  if (executable == nullptr) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (int node = 0; node < kNodes; ++node) launch_tick(stream);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
  }
  const Clock::time_point start = Clock::now();
  const Seconds longest =
      longest_of(kReplays, stream, [] { check(cudaGraphLaunch(executable, stream)); });
  return {Seconds(Clock::now() - start) / (kNodes * kReplays), longest};
}

// It has memory of its own. With malloc it would time the heap that each profiler leaves behind.
Seconds control() {
  static std::vector<std::byte> memory(std::size_t{1} << 20);
  std::pmr::monotonic_buffer_resource arena(memory.data(), memory.size());
  const Clock::time_point start = Clock::now();
  std::pmr::map<int, std::string> texts(&arena);
  for (int index = 0; index < 5000; ++index) texts[index * 7919 % 4096] += 'x';
  return Clock::now() - start;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: resident IN OUT");
  std::ifstream requests(argv[1]);
  std::ofstream answers(argv[2]);
  check(cudaFree(nullptr));
  // Never destroyed, as their threads never end.
  static auto* const one = new Launchers(1);
  static auto* const many = new Launchers(kThreads);
  const std::map<std::string, Slice (*)()> workloads = {{"storm1", [] { return one->run(); }},
                                                        {"storm8", [] { return many->run(); }},
                                                        {"graph", replay_graph}};
  for (int round = 0; round < 10; ++round) {
    for (const auto& [name, run] : workloads) run();
  }
  take_core(0);
  answers << "ready\n" << std::flush;
  for (std::string name; requests >> name;) {
    const Slice slice = workloads.at(name)();
    answers << slice.each.count() << ' ' << slice.longest.count() << ' ' << control().count()
            << '\n'
            << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
