// Blurs the frames of a video, with two common mistakes that --advise finds and options put right.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>

#include "blur/blur_frame.h"
#include "common/cuda_array.h"
#include "common/errors.h"
#include "common/options.h"
#include "common/random_values.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace samples {
namespace {

using Frame = std::span<const std::uint8_t>;

void upload_row_by_row(std::uint8_t* device, Frame frame, std::size_t width) {
  for (std::size_t row = 0; row < frame.size(); row += width) {
    CHECK_CUDA(cudaMemcpy(device + row, &frame[row], width, cudaMemcpyHostToDevice));
  }
}

// Along the diagonal, which meets every row, every column and two corners.
void check(Frame frame, Frame blurred, int size) {
  for (int pixel = 0; pixel < size * size; pixel += size + 1) {
    const int expected = blurred_pixel(frame.data(), size, pixel);
    if (const int got = blurred[static_cast<std::size_t>(pixel)]; got != expected) {
      throw CheckFailure(concat("pixel ", pixel, " is ", got, " but the CPU gives ", expected));
    }
  }
  std::printf("Check passed: %d pixels equal the CPU's.\n", size);
}

void run(int argc, char** argv) {
  int size = 1024;
  int frames = 60;
  bool whole_frames = false;
  bool full_grid = false;
  OptionParser parser("blur", "Blurs video frames on the GPU, slowly unless told otherwise.");
  parser.add_integer("--size", size, 1, 1 << 14, "Width and height of a frame");
  parser.add_integer("--frames", frames, 1, 1 << 20, "Frames to blur");
  parser.add_flag("--whole-frames", whole_frames, "Upload a frame in one copy, not one a row");
  parser.add_flag("--full-grid", full_grid, "Launch a thread for each pixel, not 4 blocks");
  if (!parser.parse(argc, argv)) {
    return;
  }

  const auto width = static_cast<std::size_t>(size);
  const int blocks = full_grid ? (size * size + kBlurBlockSize - 1) / kBlurBlockSize : 4;
  DeviceArray<std::uint8_t> device_frame(width * width);
  const DeviceArray<std::uint8_t> device_blurred(width * width);
  const PinnedArray<std::uint8_t> frame(width * width);
  const PinnedArray<std::uint8_t> blurred(width * width);
  std::ranges::transform(random_values(width * width, 0.0F, 255.0F, 1), frame.span().begin(),
                         [](float level) { return static_cast<std::uint8_t>(level); });

  const Stopwatch stopwatch;
  for (int i = 0; i < frames; ++i) {
    if (whole_frames) {
      device_frame.upload(frame.span());
    } else {
      upload_row_by_row(device_frame.data(), frame.span(), width);
    }
    launch_blur(device_frame.data(), device_blurred.data(), size, blocks);
    device_blurred.download(blurred.span());
  }
  std::printf("Blurred %d frames in %.1f ms.\n", frames, stopwatch.seconds() * 1e3);
  check(frame.span(), blurred.span(), size);
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) { return samples::run_sample("blur", samples::run, argc, argv); }
