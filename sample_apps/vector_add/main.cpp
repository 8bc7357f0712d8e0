// Adds two vectors on the GPU, in the two ways of getting data there: unified memory, whose pages
// move when a processor touches them, and explicit copies.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <span>
#include <vector>

#include "common/cuda_array.h"
#include "common/errors.h"
#include "common/options.h"
#include "common/text.h"
#include "vector_add/add_vec.h"

namespace samples {
namespace {

constexpr std::size_t kResultsToRead = 20;
constexpr float kNotComputed = -1.0F;  // No real sum is negative.

float a_at(std::size_t i) { return static_cast<float>(i); }
float b_at(std::size_t i) { return static_cast<float>(2 * i); }

void initialise(std::span<float> a, std::span<float> b, std::span<float> sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) {
    a[i] = a_at(i);
    b[i] = b_at(i);
    sum[i] = kNotComputed;
  }
}

// Reads results at even distances from the first to the last. The inputs are computed again, not
// read, since reading managed inputs would move their pages back to the CPU.
void print_and_check(std::span<const float> sum) {
  const std::size_t count = std::min(kResultsToRead, sum.size());
  std::printf("Sums:");
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t i = count == 1 ? 0 : k * (sum.size() - 1) / (count - 1);
    // One addition rounds the same way on both processors, so the match is exact.
    const float expected = a_at(i) + b_at(i);
    if (sum[i] != expected) {
      std::printf("\n");
      throw CheckFailure(concat("sum[", i, "] is ", sum[i], " but the CPU gives ", expected));
    }
    std::printf("%s %.0f", k == kResultsToRead / 2 ? "\n     " : "", static_cast<double>(sum[i]));
  }
  std::printf("\nCheck passed: %zu results equal the CPU's.\n", count);
}

std::size_t round_up_to_blocks(std::size_t size) {
  return (size + kAddVecBlockSize - 1) / kAddVecBlockSize * kAddVecBlockSize;
}

void add_in_managed_memory(std::size_t size) {
  const std::size_t padded = round_up_to_blocks(size);
  const ManagedArray<float> a(padded);
  const ManagedArray<float> b(padded);
  const ManagedArray<float> sum(padded);
  initialise(a.span(), b.span(), sum.span());

  launch_add_vec(a.data(), b.data(), sum.data(), padded);
  CHECK_CUDA(cudaDeviceSynchronize());

  print_and_check(sum.span().first(size));
}

void add_with_explicit_copies(std::size_t size) {
  const std::size_t padded = round_up_to_blocks(size);
  std::vector<float> a(padded);
  std::vector<float> b(padded);
  std::vector<float> sum(padded);
  initialise(a, b, sum);

  DeviceArray<float> device_a(padded);
  DeviceArray<float> device_b(padded);
  const DeviceArray<float> device_sum(padded);
  device_a.upload(a);
  device_b.upload(b);
  launch_add_vec(device_a.data(), device_b.data(), device_sum.data(), padded);
  CHECK_CUDA(cudaDeviceSynchronize());
  device_sum.download(sum);

  print_and_check(std::span(sum).first(size));
}

void run(int argc, char** argv) {
  int size = 1 << 18;
  bool explicit_copies = false;
  OptionParser parser("vector_add", "Adds two vectors on the GPU and checks twenty of the sums.");
  parser.add_integer("--size", size, 1, 1 << 28, "Elements in each vector");
  parser.add_flag("--explicit-copies", explicit_copies,
                  "Use cudaMalloc and cudaMemcpy instead of managed memory");
  if (!parser.parse(argc, argv)) {
    return;
  }

  std::printf("Adding two vectors of %d floats, using %s.\n", size,
              explicit_copies ? "explicit copies" : "managed memory");
  const auto add = explicit_copies ? add_with_explicit_copies : add_in_managed_memory;
  add(static_cast<std::size_t>(size));
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  return samples::run_sample("vector_add", samples::run, argc, argv);
}
