#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "common/errors.h"
#include "common/random_values.h"
#include "common/text.h"
#include "gemm/operands.h"

namespace samples {

// Rows, and columns, whose crossings are checked. Recomputing every entry without a BLAS would
// take far longer than the rest of the program.
inline std::size_t checked_lines(int n) { return static_cast<std::size_t>(std::min(n, 100)); }

// Random matrices on the host, and what repeating C = 0.4*C + 0.8*A*B must make of them.
template <typename T>
class Problem {
 public:
  Problem(int n, Layout layout)
      : n_(static_cast<std::size_t>(n)),
        layout_(layout),
        a_(random_values<T>(n_ * n_, -1, 1, 1)),
        b_(random_values<T>(n_ * n_, -1, 1, 2)),
        initial_c_(random_values<T>(n_ * n_, -1, 1, 3)) {}

  [[nodiscard]] int n() const { return static_cast<int>(n_); }
  [[nodiscard]] const std::vector<T>& a() const { return a_; }
  [[nodiscard]] const std::vector<T>& b() const { return b_; }
  [[nodiscard]] const std::vector<T>& initial_c() const { return initial_c_; }

  // The column-major call that performs one run on these matrices, or on copies of them.
  [[nodiscard]] Operands<T> operands(const T* a, const T* b, T* c) const {
    return as_column_major(layout_, Operands<T>{n(), kAlpha, a, b, kBeta, c});
  }

  // Throws CheckFailure unless `c` is the result of `runs` runs. The checked lines are evenly
  // spread and include the edges, where tiled code tends to go wrong.
  void check(const std::vector<T>& c, int runs, const std::string& method) const {
    const std::size_t lines = checked_lines(n());
    const auto line = [&](std::size_t i) { return lines == 1 ? 0 : i * (n_ - 1) / (lines - 1); };
    for (std::size_t i = 0; i < lines; ++i) {
      for (std::size_t j = 0; j < lines; ++j) {
        const T actual = c[index(line(i), line(j))];
        const Expected expected = expected_entry(line(i), line(j), runs);
        const bool close = std::abs(actual - expected.value) <= expected.tolerance;
        if (!close) {
          throw CheckFailure(concat(method, " gives C(", line(i), ", ", line(j), ") = ", actual,
                                    " but plain CPU code gives ", expected.value));
        }
      }
    }
  }

 private:
  static constexpr T kAlpha = static_cast<T>(0.8);
  static constexpr T kBeta = static_cast<T>(0.4);
  static constexpr int kRoundingsAllowed = 64;

  struct Expected {
    long double value;
    long double tolerance;
  };

  [[nodiscard]] std::size_t index(std::size_t row, std::size_t column) const {
    return layout_ == Layout::row_major ? row * n_ + column : column * n_ + row;
  }

  // Terms of both signs cancel, so rounding errors scale with the terms' magnitudes, not with
  // their sum.
  [[nodiscard]] Expected expected_entry(std::size_t row, std::size_t column, int runs) const {
    long double product = 0;
    long double product_magnitude = 0;
    for (std::size_t k = 0; k < n_; ++k) {
      const long double term = static_cast<long double>(a_[index(row, k)]) * b_[index(k, column)];
      product += term;
      product_magnitude += std::abs(term);
    }
    long double value = initial_c_[index(row, column)];
    long double magnitude = std::abs(value);
    for (int run = 0; run < runs; ++run) {
      value = kBeta * value + kAlpha * product;
      magnitude = kBeta * magnitude + kAlpha * product_magnitude;
    }
    return {value, kRoundingsAllowed * std::numeric_limits<T>::epsilon() * magnitude};
  }

  std::size_t n_;
  Layout layout_;
  std::vector<T> a_;
  std::vector<T> b_;
  std::vector<T> initial_c_;
};

}  // namespace samples
