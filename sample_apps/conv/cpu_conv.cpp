#include "conv/cpu_conv.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/parallel_for.h"

namespace samples {
namespace {

// Applies one weight at a time to a whole row, which gives the compiler a loop that it can
// vectorise. `top` is the first image row under the filter, in channel 0.
void convolve_row(const Shape& shape, const float* top, const float* weight, float* row) {
  const std::size_t width = shape.map_size();
  std::fill_n(row, width, 0.0F);
  for (std::size_t channel = 0; channel < kChannels; ++channel) {
    for (std::size_t dy = 0; dy < shape.filter_size; ++dy) {
      const float* const source = top + (channel * shape.image_size + dy) * shape.image_size;
      for (std::size_t dx = 0; dx < shape.filter_size; ++dx) {
        const float factor = *weight++;
        for (std::size_t x = 0; x < width; ++x) {
          row[x] += factor * source[x + dx];
        }
      }
    }
  }
}

}  // namespace

double convolve_and_sum_on_cpu(const Shape& shape, const float* pixels, const float* weights,
                               float* maps) {
  std::vector<double> map_sums(shape.images * shape.filters);
  parallel_for(map_sums.size(), [&](std::size_t i) {
    const float* const image = pixels + i / shape.filters * shape.values_per_image();
    const float* const filter = weights + i % shape.filters * shape.values_per_filter();
    float* const map = maps + i * shape.values_per_map();
    for (std::size_t y = 0; y < shape.map_size(); ++y) {
      convolve_row(shape, image + y * shape.image_size, filter, map + y * shape.map_size());
    }
    map_sums[i] = std::accumulate(map, map + shape.values_per_map(), 0.0);
  });
  return std::accumulate(map_sums.begin(), map_sums.end(), 0.0);
}

}  // namespace samples
