// Renders frames, and brings each to the host for an encoder.

#include "stopwatch.h"

constexpr int kWidth = 3840;
constexpr int kHeight = 2160;
constexpr std::size_t kFrameBytes = sizeof(unsigned) * kWidth * kHeight;

__global__ void render(unsigned* frame, float zoom) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  const unsigned row = at / kWidth;
  const float across = (zoom * static_cast<float>(at % kWidth)) - 2;
  const float down = (zoom * static_cast<float>(row)) - 1;
  float real = 0;
  float imaginary = 0;
  unsigned turns = 0;
  for (; turns < 128 && (real * real) + (imaginary * imaginary) < 4; ++turns) {
    const float next = (real * real) - (imaginary * imaginary) + across;
    imaginary = (2 * real * imaginary) + down;
    real = next;
  }
  frame[at] = turns;
}

int main(int argc, char** argv) {
  std::vector<char> ordinary(kFrameBytes);
  char* pinned = nullptr;
  unsigned* frame = nullptr;
  cudaMallocHost(&pinned, kFrameBytes);
  cudaMalloc(&frame, kFrameBytes);
  return time_versions(argc, argv, 150, [&](int /*step*/, bool fixed) {
    char* target = fixed ? pinned : ordinary.data();
    render<<<kWidth * kHeight / 256, 256>>>(frame, 0.001F);
    cudaMemcpy(target, frame, kFrameBytes, cudaMemcpyDeviceToHost);  // FAULT
  });
}
