// Moves particles in a well, and checks each launch as one does while debugging.

#include "stopwatch.h"

constexpr int kParticles = 1 << 21;

__global__ void accelerate(const float* place, float* speed) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  speed[at] -= 0.01F * sinf(place[at]);
}

__global__ void advance(float* place, const float* speed) {
  const unsigned at = (blockIdx.x * blockDim.x) + threadIdx.x;
  place[at] += 0.01F * speed[at];
}

__global__ void damp(float* speed) { speed[(blockIdx.x * blockDim.x) + threadIdx.x] *= 0.999F; }

int main(int argc, char** argv) {
  constexpr int kBlocks = kParticles / 256;
  float* place = nullptr;
  float* speed = nullptr;
  for (float** array : {&place, &speed}) {
    cudaMalloc(array, sizeof(float) * kParticles);
    cudaMemset(*array, 1, sizeof(float) * kParticles);
  }
  return time_versions(argc, argv, 4000, [&](int /*step*/, bool fixed) {
    accelerate<<<kBlocks, 256>>>(place, speed);
    if (!fixed) cudaDeviceSynchronize();  // FAULT
    advance<<<kBlocks, 256>>>(place, speed);
    if (!fixed) cudaDeviceSynchronize();  // FAULT
    damp<<<kBlocks, 256>>>(speed);
    if (!fixed) cudaDeviceSynchronize();  // FAULT
  });
}
