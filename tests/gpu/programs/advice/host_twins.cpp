// The twins that differ in how the host drives the GPU.

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "kernels.h"
#include "twins.h"

namespace twins {
namespace {

constexpr int kFloatsInMebibyte = 1 << 18;

std::size_t count(int size) { return static_cast<std::size_t>(size); }
std::size_t bytes(int size) { return count(size) * sizeof(float); }

void prefetch_to_gpu(std::span<float> values) {
#if CUDART_VERSION >= 13000
  const cudaMemLocation place{cudaMemLocationTypeDevice, 0};
  CHECK_CUDA(cudaMemPrefetchAsync(values.data(), values.size_bytes(), place, 0));
#else
  CHECK_CUDA(cudaMemPrefetchAsync(values.data(), values.size_bytes(), 0));
#endif
}

}  // namespace

// A solver of many short sweeps. The fix captures a hundred of them in a graph.
double launch_bound(bool fixed, int elements) {
  constexpr int kSteps = 300;
  const Values values(elements);
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreate(&stream));
  const auto step = [&] {
    for (int sweep = 0; sweep < 100; ++sweep) {
      iterate(values.data(), elements, 1, blocks_for(elements), stream);
    }
  };
  return seconds_of([&] {
    if (!fixed) {
      for (int i = 0; i < kSteps; ++i) step();
      return;
    }
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t steps = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step();
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&steps, graph, 0));
    for (int i = 0; i < kSteps; ++i) CHECK_CUDA(cudaGraphLaunch(steps, stream));
  });
}

// The host makes a batch, and the GPU works on it. The fix makes the next batch meanwhile.
double idle_gaps(bool fixed, int batch_elements) {
  constexpr int kElements = 1 << 22;
  const Values values(kElements);
  const samples::PinnedArray<float> batches(2 * count(batch_elements));
  const samples::PinnedArray<float> result(1);
  std::minstd_rand generator(std::random_device{}());
  const auto batch = [&](int step) {
    return batches.span().subspan(count(step % 2 * batch_elements), count(batch_elements));
  };
  const auto make = [&](int step) {
    std::ranges::generate(batch(step),
                          [&] { return std::normal_distribution<float>()(generator); });
  };
  return seconds_of([&] {
    if (fixed) make(0);
    for (int step = 0; step < 20; ++step) {
      if (!fixed) make(step);
      CHECK_CUDA(cudaMemcpyAsync(values.data(), batch(step).data(), bytes(batch_elements),
                                 cudaMemcpyHostToDevice));
      iterate(values.data(), kElements, batch_elements / 2, blocks_for(kElements));
      if (fixed) make(step + 1);
      values.download(result.span());
    }
  });
}

// A buffer goes to the GPU and back in each step. The fix pins it.
double pageable_copies(bool fixed, int mebibytes) {
  const int size = mebibytes * kFloatsInMebibyte;
  Values values(size);
  std::vector<float> pageable;
  std::optional<samples::PinnedArray<float>> pinned;
  return seconds_of([&] {
    if (!fixed) pageable.resize(count(size));
    const std::span<float> host = fixed ? pinned.emplace(count(size)).span() : pageable;
    std::ranges::fill(host, 1.0F);
    for (int step = 0; step < 512 / mebibytes; ++step) {
      values.upload(host);
      iterate(values.data(), size, 1, blocks_for(size));
      values.download(host);
    }
  });
}

// A matrix is uploaded row by row. The fix uploads it whole.
double tiny_copies(bool fixed, int row_elements) {
  constexpr int kRows = 1000;
  const int size = kRows * row_elements;
  Values values(size);
  const std::vector<float> matrix(count(size));
  return seconds_of([&] {
    for (int step = 0; step < 10; ++step) {
      if (fixed) values.upload(matrix);
      for (int at = 0; !fixed && at < size; at += row_elements) {
        CHECK_CUDA(cudaMemcpy(values.data() + at, &matrix[count(at)], bytes(row_elements),
                              cudaMemcpyHostToDevice));
      }
      iterate(values.data(), size, 100, blocks_for(size));
    }
  });
}

// The host waits after each launch, and reads nothing. The fix leaves the wait out.
double needless_sync(bool fixed, int turns) {
  constexpr int kElements = 1 << 20;
  const Values values(kElements);
  return seconds_of([&] {
    for (int step = 0; step < 3000; ++step) {
      iterate(values.data(), kElements, turns, blocks_for(kElements));
      if (!fixed) CHECK_CUDA(cudaDeviceSynchronize());
    }
  });
}

// Each step has a scratch array of its own. The fix keeps one.
double allocation_in_loop(bool fixed, int mebibytes) {
  const int size = mebibytes * kFloatsInMebibyte;
  std::unique_ptr<samples::DeviceArray<float>> scratch;
  return seconds_of([&] {
    for (int step = 0; step < 100; ++step) {
      if (!fixed) scratch.reset();
      if (!scratch) scratch = std::make_unique<samples::DeviceArray<float>>(count(size));
      CHECK_CUDA(cudaMemsetAsync(scratch->data(), 0, bytes(size)));
      iterate(scratch->data(), size, 1000, blocks_for(size));
    }
  });
}

// The host and the GPU take turns with a managed array. The fix prefetches it for the GPU.
double unified_memory_faults(bool fixed, int mebibytes) {
  const int size = mebibytes * kFloatsInMebibyte;
  const samples::ManagedArray<float> values(count(size));
  return seconds_of([&] {
    for (int step = 0; step < 20; ++step) {
      std::ranges::fill(values.span(), 1.0F);
      if (fixed) prefetch_to_gpu(values.span());
      iterate(values.data(), size, 10, blocks_for(size));
      CHECK_CUDA(cudaDeviceSynchronize());
    }
  });
}

// The driver has to compile the kernel. The fix builds it for the GPU.
double slow_first_calls(bool fixed, int launches) {
  constexpr int kElements = 1 << 24;
  const Values values(kElements);
  const auto activate = fixed ? activate_from_machine_code : activate_from_ptx;
  return seconds_of([&] {
    for (int step = 0; step < launches; ++step) activate(values.data(), kElements);
  });
}

}  // namespace twins
