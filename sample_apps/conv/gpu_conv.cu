#include "common/errors.h"
#include "conv/gpu_conv.h"

constexpr int kBlockSize = 256;  // A power of two, which sum_blocks relies on.

// One thread an output value. Neighbouring threads read neighbouring pixels and the same weights.
__global__ void convolve(const float* pixels, const float* weights, float* maps, int output_count,
                         int image_size, int filters, int filter_size) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= output_count) {
    return;
  }
  constexpr int kChannels = static_cast<int>(samples::kChannels);
  const int map_size = image_size - filter_size + 1;
  const int x = i % map_size;
  const int y = i / map_size % map_size;
  const int map = i / (map_size * map_size);
  const int filter = map % filters;
  const int image = map / filters;

  const int first_weight = filter * kChannels * filter_size * filter_size;
  const float* weight = weights + first_weight;
  float sum = 0;
  for (int channel = 0; channel < kChannels; ++channel) {
    const int first_pixel = (image * kChannels + channel) * image_size * image_size;
    const float* plane = pixels + first_pixel;
    for (int dy = 0; dy < filter_size; ++dy) {
      for (int dx = 0; dx < filter_size; ++dx) {
        sum += *weight++ * plane[(y + dy) * image_size + x + dx];
      }
    }
  }
  maps[i] = sum;
}

// Each block adds up its share of `values` into sums[blockIdx.x]. The sums are doubles because a
// float that has grown large no longer registers small terms.
template <typename T>
__global__ void sum_blocks(const T* values, int count, double* sums) {
  __shared__ double thread_sums[kBlockSize];
  const int thread = static_cast<int>(threadIdx.x);
  const int stride = static_cast<int>(gridDim.x) * kBlockSize;

  double sum = 0;
  for (int i = static_cast<int>(blockIdx.x) * kBlockSize + thread; i < count; i += stride) {
    sum += values[i];
  }
  thread_sums[thread] = sum;

  for (int half = kBlockSize / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) {
      thread_sums[thread] += thread_sums[thread + half];
    }
  }
  if (thread == 0) {
    sums[blockIdx.x] = thread_sums[0];
  }
}

namespace samples {

void launch_convolve(const Shape& shape, const float* pixels, const float* weights, float* maps) {
  const auto blocks = static_cast<unsigned>((shape.output_count() + kBlockSize - 1) / kBlockSize);
  convolve<<<blocks, kBlockSize>>>(pixels, weights, maps, static_cast<int>(shape.output_count()),
                                   static_cast<int>(shape.image_size),
                                   static_cast<int>(shape.filters),
                                   static_cast<int>(shape.filter_size));
  check_cuda(cudaGetLastError(), "launching convolve");
}

// Blocks cannot wait for each other, so a second launch adds up what the first one's blocks left.
void launch_sum(const float* values, std::size_t count, double* partial_sums, double* total) {
  sum_blocks<float><<<kPartialSums, kBlockSize>>>(values, static_cast<int>(count), partial_sums);
  check_cuda(cudaGetLastError(), "launching sum_blocks<float>");
  sum_blocks<double><<<1, kBlockSize>>>(partial_sums, kPartialSums, total);
  check_cuda(cudaGetLastError(), "launching sum_blocks<double>");
}

}  // namespace samples
