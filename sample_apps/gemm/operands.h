#pragma once

#include <cstdint>

namespace samples {

enum class Layout : std::uint8_t { row_major, column_major };

// The arguments of C = beta*C + alpha*A*B for n x n matrices, all on the host or all on the device.
template <typename T>
struct Operands {
  int n;
  T alpha;
  const T* a;
  const T* b;
  T beta;
  T* c;
};

// BLAS and our kernel take column-major matrices. A row-major matrix, read as column-major, is its
// own transpose, and (A*B)' = B'*A'. So swapping A and B serves row-major data without moving any.
template <typename T>
Operands<T> as_column_major(Layout layout, const Operands<T>& in) {
  return layout == Layout::column_major ? in
                                        : Operands<T>{in.n, in.alpha, in.b, in.a, in.beta, in.c};
}

}  // namespace samples
