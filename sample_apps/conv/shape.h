#pragma once

#include <cstddef>

namespace samples {

inline constexpr std::size_t kChannels = 3;

// The sizes of a convolution with stride 1 and no padding. As in neural networks, the filters are
// not flipped. The last index of each array runs fastest:
//
//   pixels   [image][channel][y][x]
//   weights  [filter][channel][y][x]
//   maps     [image][filter][y][x]
struct Shape {
  std::size_t images;
  std::size_t image_size;
  std::size_t filters;
  std::size_t filter_size;

  [[nodiscard]] std::size_t map_size() const { return image_size - filter_size + 1; }
  [[nodiscard]] std::size_t values_per_image() const { return kChannels * image_size * image_size; }
  [[nodiscard]] std::size_t values_per_filter() const {
    return kChannels * filter_size * filter_size;
  }
  [[nodiscard]] std::size_t values_per_map() const { return map_size() * map_size(); }

  [[nodiscard]] std::size_t pixel_count() const { return images * values_per_image(); }
  [[nodiscard]] std::size_t weight_count() const { return filters * values_per_filter(); }
  [[nodiscard]] std::size_t output_count() const { return images * filters * values_per_map(); }
};

}  // namespace samples
