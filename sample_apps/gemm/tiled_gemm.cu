#include "common/errors.h"
#include "gemm/tiled_gemm.h"

constexpr int kTile = 32;
constexpr int kThreadsPerBlock = kTile * kTile;

// A block computes one tile of C, a thread one entry. The block walks along A and down B a tile at
// a time, so each value read from global memory is used kTile times from shared memory. The
// launch bound keeps the compiler from using more registers than so large a block can have.
template <typename T>
__global__ void __launch_bounds__(kThreadsPerBlock)
    tiled_gemm(int n, T alpha, const T* a, const T* b, T beta, T* c) {
  __shared__ T a_tile[kTile][kTile];  // [column][row], like the matrices.
  __shared__ T b_tile[kTile][kTile];

  // x runs down a column, so that the threads of a warp read neighbouring addresses.
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int row = static_cast<int>(blockIdx.x) * kTile + x;
  const int column = static_cast<int>(blockIdx.y) * kTile + y;

  T sum = 0;
  for (int start = 0; start < n; start += kTile) {
    // Threads past the edge load zeros instead of returning: all must reach the barriers.
    a_tile[y][x] = row < n && start + y < n ? a[(start + y) * n + row] : 0;
    b_tile[y][x] = column < n && start + x < n ? b[column * n + start + x] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) {
      sum += a_tile[k][x] * b_tile[y][k];
    }
    __syncthreads();
  }

  if (row < n && column < n) {
    c[column * n + row] = beta * c[column * n + row] + alpha * sum;
  }
}

namespace samples {

template <typename T>
void launch_tiled_gemm(const Operands<T>& operands) {
  const auto& [n, alpha, a, b, beta, c] = operands;
  const auto tiles = static_cast<unsigned>((n + kTile - 1) / kTile);
  tiled_gemm<T><<<dim3(tiles, tiles), dim3(kTile, kTile)>>>(n, alpha, a, b, beta, c);
  check_cuda(cudaGetLastError(), "launching tiled_gemm");
}

template void launch_tiled_gemm(const Operands<float>&);
template void launch_tiled_gemm(const Operands<double>&);

}  // namespace samples
