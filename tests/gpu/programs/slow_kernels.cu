// Each kernel has one fault if its template argument is true, and else is its fixed twin.

#include <initializer_list>

constexpr unsigned kThreads = 1 << 24;

__device__ unsigned thread_number() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

// Reads one field of each record.
template <bool Faulty>
__global__ void uncoalesced_access(float* out, const float* in) {
  const unsigned at = thread_number();
  float sum = 0;
  for (unsigned field = 0; field < 16; ++field) {
    const unsigned record = at % (kThreads / 64);
    sum += in[Faulty ? (record * 16) + field : (field * (kThreads / 64)) + record];
  }
  out[at] = sum;
}

template <bool Faulty>
__global__ void bank_conflicts(float* out, const float* in) {
  constexpr unsigned kRow = Faulty ? 16 : 17;
  __shared__ volatile float rows[256 * kRow];
  const float value = in[thread_number()];
  for (unsigned column = 0; column < 8; ++column) rows[(threadIdx.x * kRow) + column] = value;
  __syncthreads();
  float sum = 0;
  for (unsigned column = 0; column < 8; ++column) sum += rows[((threadIdx.x ^ 1) * kRow) + column];
  out[thread_number()] = sum;
}

template <bool Faulty>
__global__ void atomic_contention(float* out, const float* in) {
  const unsigned at = thread_number();
  if (at % 8 == 0 || !Faulty) atomicAdd(out + (Faulty ? (at / 8) % 2 * 1024 : at), in[at]);
}

template <bool Faulty>
__global__ void divergence(float* out, const float* in) {
  const unsigned at = thread_number();
  const unsigned turns = (Faulty ? at : at / 32) % 8 == 0 ? 1000 : 10;
  float value = in[at];
#pragma unroll 1
  for (unsigned turn = 0; turn < turns; ++turn) value = (value * value) + 0.1F;
  out[at] = value;
}

template <bool Faulty>
__global__ void spills(float* out, const float* in) {
  const unsigned at = thread_number();
  const auto shift = Faulty ? static_cast<unsigned>(in[at]) : 0;
  float window[32];
#pragma unroll
  for (unsigned index = 0; index < 32; ++index) window[index] = in[at] * static_cast<float>(index);
  float sum = 0;
#pragma unroll
  for (unsigned index = 0; index < 32; ++index) sum = (sum * sum) + window[(index + shift) % 32];
  out[at] = sum;
}

__global__ void memory_limit(float4* out, const float4* in) {
  out[thread_number()] = in[thread_number()];
}

int main() {
  float* in = nullptr;
  float* out = nullptr;
  for (float** array : {&in, &out}) {
    cudaMalloc(array, sizeof(float4) * kThreads);
    cudaMemset(*array, 0, sizeof(float4) * kThreads);
  }
  for (int round = 0; round < 3; ++round) {
    for (const auto kernel :
         {uncoalesced_access<true>, uncoalesced_access<false>, bank_conflicts<true>,
          bank_conflicts<false>, atomic_contention<true>, atomic_contention<false>,
          divergence<true>, divergence<false>, spills<true>, spills<false>}) {
      kernel<<<kThreads / 256, 256>>>(out, in);
    }
    memory_limit<<<kThreads / 256, 256>>>(reinterpret_cast<float4*>(out),
                                          reinterpret_cast<float4*>(in));
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
