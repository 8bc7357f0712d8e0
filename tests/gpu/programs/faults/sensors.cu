// Uploads the latest readings of each sensor by themselves, and filters them all.

#include "stopwatch.h"

constexpr int kSensors = 128;
constexpr int kReadings = 256;
constexpr std::size_t kRowBytes = sizeof(float) * kReadings;

__global__ void filter(const float* readings, float* levels) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  float level = levels[at];
  for (int round = 0; round < 2000; ++round) level += 0.01F * (readings[at] - level);
  levels[at] = level;
}

int main(int argc, char** argv) {
  float* on_host = nullptr;
  float* readings = nullptr;
  float* levels = nullptr;
  cudaMallocHost(&on_host, kSensors * kRowBytes);
  cudaMalloc(&readings, kSensors * kRowBytes);
  cudaMalloc(&levels, kSensors * kRowBytes);
  return time_versions(argc, argv, 300, [&](int /*step*/, bool fixed) {
    const int rows = fixed ? kSensors : 1;
    for (int at = 0; at < kSensors * kReadings; at += rows * kReadings) {
      cudaMemcpy(readings + at, on_host + at, rows * kRowBytes, cudaMemcpyDefault);  // FAULT
    }
    filter<<<kSensors, kReadings>>>(readings, levels);
  });
}
