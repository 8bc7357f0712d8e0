// Times the first layer of an image network, a convolution, and a sum of its output, on the CPU
// and on the GPU.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <limits>
#include <optional>
#include <vector>

#include "common/cuda_array.h"
#include "common/errors.h"
#include "common/options.h"
#include "common/parallel_for.h"
#include "common/random_values.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "conv/cpu_conv.h"
#include "conv/gpu_conv.h"
#include "conv/shape.h"

namespace samples {
namespace {

struct Settings {
  Shape shape;
  int runs;
};

struct Inputs {
  std::vector<float> pixels;
  std::vector<float> weights;
};

struct Result {
  std::vector<float> maps;
  double sum = 0;
  double seconds_a_run = 0;
};

// The warm-up run pays for what happens once: loading kernels, filling caches.
template <typename Work>
double time_after_warm_up(int runs, const Work& work) {
  work();
  const Stopwatch stopwatch;
  for (int run = 0; run < runs; ++run) {
    work();
  }
  return stopwatch.seconds() / runs;
}

Result run_on_cpu(const Shape& shape, const Inputs& inputs, int runs) {
  Result result{std::vector<float>(shape.output_count())};
  result.seconds_a_run = time_after_warm_up(runs, [&] {
    result.sum = convolve_and_sum_on_cpu(shape, inputs.pixels.data(), inputs.weights.data(),
                                         result.maps.data());
  });
  return result;
}

Result run_on_gpu(const Shape& shape, const Inputs& inputs, int runs) {
  DeviceArray<float> pixels(shape.pixel_count());
  DeviceArray<float> weights(shape.weight_count());
  const DeviceArray<float> maps(shape.output_count());
  const DeviceArray<double> partial_sums(kPartialSums);
  const DeviceArray<double> total(1);
  pixels.upload(inputs.pixels);
  weights.upload(inputs.weights);

  Result result{std::vector<float>(shape.output_count())};
  result.seconds_a_run = time_after_warm_up(runs, [&] {
    launch_convolve(shape, pixels.data(), weights.data(), maps.data());
    launch_sum(maps.data(), shape.output_count(), partial_sums.data(), total.data());
    total.download({&result.sum, 1});  // The copy waits for the kernels.
  });
  maps.download(result.maps);
  return result;
}

void check(const Shape& shape, const Result& gpu, const Result& cpu) {
  // No term is negative, so each processor's relative error is at most one rounding a term.
  const double tolerance =
      2.0 * static_cast<double>(shape.values_per_filter()) * std::numeric_limits<float>::epsilon();
  const auto close = [tolerance](double actual, double expected) {
    return std::abs(actual - expected) <= tolerance * expected;
  };
  for (std::size_t i = 0; i < cpu.maps.size(); ++i) {
    if (!close(gpu.maps[i], cpu.maps[i])) {
      throw CheckFailure(concat("output ", i, " is ", gpu.maps[i], " on the GPU but ", cpu.maps[i],
                                " on the CPU"));
    }
  }
  if (!close(gpu.sum, cpu.sum)) {
    throw CheckFailure(concat("the sum is ", gpu.sum, " on the GPU but ", cpu.sum, " on the CPU"));
  }
  std::printf("Check passed: all %zu outputs and their sum match the CPU's.\n", cpu.maps.size());
}

std::optional<Settings> parse_settings(int argc, char** argv) {
  int images = 100;
  int size = 100;
  int filters = 32;
  int filter_size = 7;
  int runs = 10;
  OptionParser parser("conv",
                      "Convolves random RGB images with random filters and sums the output, on the "
                      "GPU and on the CPU.\nEach gets one warm-up run first.");
  parser.add_integer("--images", images, 1, 100'000, "Images in the batch");
  parser.add_integer("--size", size, 1, 8192, "Width and height of an image");
  parser.add_integer("--filters", filters, 1, 4096, "Filters");
  parser.add_integer("--filter-size", filter_size, 1, 63, "Width and height of a filter");
  parser.add_integer("--runs", runs, 1, 100'000, "Timed runs on each processor");
  if (!parser.parse(argc, argv)) {
    return std::nullopt;
  }

  if (filter_size > size) {
    throw UsageError(concat("--filter-size ", filter_size, " is larger than --size ", size, "."));
  }
  const Shape shape{static_cast<std::size_t>(images), static_cast<std::size_t>(size),
                    static_cast<std::size_t>(filters), static_cast<std::size_t>(filter_size)};
  const std::size_t largest = std::max(shape.pixel_count(), shape.output_count());
  if (largest > kMaxValues) {
    throw UsageError(concat("these sizes need an array of ", largest, " values, and the limit is ",
                            kMaxValues, ". Lower --images, --size or --filters."));
  }
  return Settings{shape, runs};
}

void run(int argc, char** argv) {
  const std::optional<Settings> settings = parse_settings(argc, argv);
  if (!settings) {
    return;
  }
  const auto& [shape, runs] = *settings;
  std::printf("%zu filters of %zux%zux%zu over %zu images of %zux%zux%zu, mean of %d runs.\n",
              shape.filters, shape.filter_size, shape.filter_size, kChannels, shape.images,
              shape.image_size, shape.image_size, kChannels, runs);
  const Inputs inputs{random_values(shape.pixel_count(), 0.0F, 1.0F, 1),
                      random_values(shape.weight_count(), 0.0F, 1.0F, 2)};

  const Result gpu = run_on_gpu(shape, inputs, runs);
  std::printf("GPU: %10.3f ms, sum %.7g (inputs already on the device)\n", gpu.seconds_a_run * 1e3,
              gpu.sum);
  const Result cpu = run_on_cpu(shape, inputs, runs);
  std::printf("CPU: %10.3f ms, sum %.7g (%zu hardware threads)\n", cpu.seconds_a_run * 1e3, cpu.sum,
              cpu_threads());
  std::printf("Speed-up of the GPU over the CPU: %.1fx\n", cpu.seconds_a_run / gpu.seconds_a_run);
  check(shape, gpu, cpu);
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) { return samples::run_sample("conv", samples::run, argc, argv); }
